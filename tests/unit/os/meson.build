unit_tests += {'os': files('os_test.cpp')}
