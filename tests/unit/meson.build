# One program a layer; each folder adds its files.
unit_tests = {}
# What a layer's program needs besides the layers and GoogleTest, such as this for samples.hpp.
unit_test_dependencies = {}
samples_dep = declare_dependency(compile_args: '-DCUPACK_TESTS_FOLDER="@0@"'.format(meson.project_source_root() / 'tests'))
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
    dependencies: [layers_dep, gtest, unit_test_dependencies.get(name, [])],
    override_options: compile_options,
  )
  test(name, program, suite: 'unit', protocol: 'gtest', timeout: 300)
endforeach
