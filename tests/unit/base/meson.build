unit_tests += {'base': files('data_test.cpp', 'system_test.cpp')}
