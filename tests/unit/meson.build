# One program a layer; each folder adds its files.
unit_tests = {}
foreach row : layer_rows
  foreach name : row
    if import('fs').is_file(name / 'meson.build')
      subdir(name)
    endif
  endforeach
endforeach

foreach name, sources : unit_tests
  program = executable(
    name + '-tests',
    sources,
    include_directories: '..',
    dependencies: [layers_dep, gtest],
    override_options: compile_options,
  )
  test(name, program, suite: 'unit', protocol: 'gtest', timeout: 300)
endforeach
