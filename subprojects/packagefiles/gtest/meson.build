project(
  'gtest',
  'cpp',
  version: '1.17.0',
  license: 'BSD-3-Clause',
  default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'],
)

threads = dependency('threads')
gtest = static_library(
  'gtest',
  'googletest/src/gtest-all.cc',
  include_directories: ['googletest', 'googletest/include'],
  dependencies: threads,
)
gtest_dep = declare_dependency(
  link_with: gtest,
  include_directories: 'googletest/include',
  dependencies: threads,
)
gtest_main = static_library('gtest_main', 'googletest/src/gtest_main.cc', dependencies: gtest_dep)
gtest_main_dep = declare_dependency(link_with: gtest_main, dependencies: gtest_dep)
