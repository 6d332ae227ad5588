project(
  'cupack',
  'cpp',
  'c',
  version: '1.0.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'buildtype=release', 'warning_level=2'],
)

subdir('generator')
subdir('packaging')

# As a subproject these are off unless asked for.
if get_option('kernels').disable_auto_if(meson.is_subproject()).allowed()
  subdir('kernels')
endif
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
endif
