unit_tests += {'fetch': files('choosing_test.cpp', 'fetching_test.cpp')}
unit_test_dependencies += {'fetch': [outside['libarchive'], outside['libxml-2.0']]}
