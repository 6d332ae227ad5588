unit_tests += {'cache': files('cache_test.cpp')}
