unit_tests += {'image': files('image_test.cpp')}
unit_test_dependencies += {'image': samples_dep}
