unit_tests += {'toolchain': files('flags_test.cpp', 'machine_test.cpp', 'wrappers_test.cpp')}
