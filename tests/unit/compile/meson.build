unit_tests += {
  'compile': files(
    'accesses_test.cpp',
    'build_system_test.cpp',
    'config_test.cpp',
    'exec_test.cpp',
    'executor_test.cpp',
    'inputs_test.cpp',
    'limits_test.cpp',
    'output_test.cpp',
    'package_test.cpp',
    'plan_test.cpp',
  ),
}
