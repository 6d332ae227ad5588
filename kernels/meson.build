# When asked for outright, nvcc is left to cupack's own wider search.
if get_option('kernels').auto()
  if meson.is_cross_build() or not find_program('nvcc', native: true, required: false).found()
    subdir_done()
  endif
endif

kernels_tree = meson.current_build_dir() / 'tree'
bundled_kernels = custom_target(
  'bundled-kernels',
  input: 'cupack.toml',
  output: 'kernels.stamp',
  depfile: 'kernels.d',
  command: [
    cupack_for_build,
    ['build', '@INPUT@', '-o', kernels_tree, '--cache-dir', '@PRIVATE_DIR@'],
    ['--stamp', '@OUTPUT@', '--depfile', '@DEPFILE@'],
  ],
  build_by_default: true,
)
meson.add_install_script(
  cupack_for_build,
  ['install', kernels_tree, '--prefix', get_option('prefix'), '--allow-unsigned'],
  install_tag: 'runtime',
)
