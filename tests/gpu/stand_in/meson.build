# Alone in its folder, which tests put on LD_LIBRARY_PATH.
shared_library(
  'cuda',
  files('devices.cpp', 'images.cpp', 'linker.cpp'),
  soversion: '1',
  dependencies: dependency('threads'),
)
