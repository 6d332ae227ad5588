unit_tests += {'recipe': files('glob_test.cpp', 'recipe_test.cpp')}
