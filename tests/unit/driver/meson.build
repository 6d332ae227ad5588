# A program that links this has it loaded already when cupack opens libcuda.so.1.
stand_in_dep = declare_dependency(
  link_with: shared_library(
    'cuda',
    files('../../gpu/stand_in/devices.cpp', '../../gpu/stand_in/images.cpp', '../../gpu/stand_in/linker.cpp'),
    soversion: '1',
    dependencies: dependency('threads'),
  ),
)

unit_tests += {'driver': files('driver_test.cpp')}
unit_test_dependencies += {'driver': stand_in_dep}
