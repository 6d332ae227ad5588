unit_tests += {'toolchain': files('flags_test.cpp', 'machine_test.cpp')}
