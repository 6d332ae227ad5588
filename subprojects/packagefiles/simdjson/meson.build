project(
  'simdjson',
  'cpp',
  version: '4.2.2',
  license: 'Apache-2.0',
  default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'],
)

# The header's types depend on this macro, so the library and its users must agree on it.
threaded = declare_dependency(
  compile_args: '-DSIMDJSON_THREADS_ENABLED=1',
  dependencies: dependency('threads'),
)
simdjson = static_library(
  'simdjson',
  'src/simdjson.cpp',
  include_directories: ['include', 'src'],
  dependencies: threaded,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
simdjson_dep = declare_dependency(
  link_with: simdjson,
  include_directories: 'include',
  dependencies: threaded,
)
