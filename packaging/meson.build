if meson.is_subproject()
  subdir_done()
endif

# The program writes its own manual, so a cross build can have one only with an emulator.
manual = get_option('manual').require(
  meson.can_run_host_binaries(),
  error_message: 'the manual is written by running cupack',
)
if manual.allowed()
  custom_target(
    'man-pages',
    output: 'man1',
    command: [cupack, 'manual', 'man', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir'),
    install_tag: 'man',
  )
  foreach shell, place : {
    'bash': ['cupack', 'bash-completion/completions'],
    'fish': ['cupack.fish', 'fish/vendor_completions.d'],
    'zsh': ['_cupack', 'zsh/site-functions'],
  }
    custom_target(
      shell + '-completion',
      output: place[0],
      command: [cupack, 'completions', shell],
      capture: true,
      install: true,
      install_dir: get_option('datadir') / place[1],
      install_tag: 'runtime',
    )
  endforeach
endif

cmake_folder = get_option('libdir') / 'cmake/cupack'
cmake_values = {'version': meson.project_version()}
foreach name : ['bindir', 'includedir', 'libdir']
  cmake_values += {name: get_option('prefix') / get_option(name)}
endforeach
foreach name : ['cupack-config.cmake', 'cupack-config-version.cmake']
  configure_file(
    input: 'cmake' / name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: cmake_folder,
    install_tag: 'devel',
  )
endforeach
install_data('cmake/cupack-add-package.cmake', install_dir: cmake_folder, install_tag: 'devel')
