unit_tests += {
  'compile': files(
    'config_test.cpp',
    'exec_test.cpp',
    'executor_test.cpp',
    'inputs_test.cpp',
    'output_test.cpp',
    'plan_test.cpp',
  ),
}
