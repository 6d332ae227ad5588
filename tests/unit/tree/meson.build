unit_tests += {'tree': files('merge_test.cpp', 'transaction_test.cpp', 'writer_test.cpp')}
