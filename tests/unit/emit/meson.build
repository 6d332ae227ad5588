unit_tests += {'emit': files('emit_test.cpp')}
