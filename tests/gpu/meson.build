subdir('stand_in')
