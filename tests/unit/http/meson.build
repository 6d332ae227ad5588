unit_tests += {'http': files('client_test.cpp', 'credentials_test.cpp', 'url_test.cpp')}
