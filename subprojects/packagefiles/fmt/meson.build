project(
  'fmt',
  'cpp',
  version: '12.0.0',
  license: 'MIT',
  default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'],
)

fmt = static_library(
  'fmt',
  'src/format.cc',
  'src/os.cc',
  include_directories: 'include',
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
fmt_dep = declare_dependency(link_with: fmt, include_directories: 'include')
