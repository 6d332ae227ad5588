unit_tests += {'report': files('difference_test.cpp', 'inspection_test.cpp')}
