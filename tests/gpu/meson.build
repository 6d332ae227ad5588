subdir('stand_in')

executable(
  'calls',
  'calls.cpp',
  dependencies: [libcupack_shared_dep, dependency('dl'), dependency('threads')],
)
