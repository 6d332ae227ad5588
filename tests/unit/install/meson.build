unit_tests += {'install': files('install_test.cpp', 'transaction_test.cpp')}
