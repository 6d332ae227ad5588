gtest = dependency('gtest_main', required: get_option('tests'), include_type: 'system')
if gtest.found()
  subdir('unit')
  subdir('gpu')
  subdir('fuzz')
endif
