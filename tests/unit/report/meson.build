unit_tests += {'report': files('check_test.cpp', 'difference_test.cpp', 'inspection_test.cpp')}
unit_test_dependencies += {'report': samples_dep}
