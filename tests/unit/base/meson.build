unit_tests += {'base': files('data_test.cpp', 'machine_test.cpp', 'system_test.cpp')}
