unit_tests += {'uses': files('uses_test.cpp')}
