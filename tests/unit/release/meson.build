unit_tests += {'release': files('release_test.cpp')}
