# A layer may use only the layers in the rows above its own; tests/cli/test_layers.py checks that.
layer_rows = [
  ['base'],
  ['target'],
  ['driver', 'image', 'package'],
  ['loader', 'toolchain', 'recipe', 'archive', 'remote'],
  ['cache', 'emit', 'prefix', 'report'],
  ['compile'],
]

# Each folder adds its sources and the outside libraries that it needs.
layers = {}
foreach row : layer_rows + [['cli']]
  foreach name : row
    subdir(name)
  endforeach
endforeach

generator_include = include_directories('.')
version_args = ['-DCUPACK_VERSION="@0@"'.format(meson.project_version())]

# A cross build makes everything twice: the program that builds kernels must run on this machine.
machines = meson.is_cross_build() and meson.is_subproject() ? [true, false] : [false]
foreach native : machines
  suffix = native ? '-native' : ''
  outside = {
    'CLI11': dependency('CLI11', version: '>=2.1', native: native, include_type: 'system'),
    'dl': dependency('dl', native: native),
    'fmt': dependency('fmt', version: '>=8', native: native, include_type: 'system'),
    'libarchive': dependency('libarchive', version: '>=3.6', native: native),
    'libcrypto': dependency('libcrypto', version: '>=3', native: native),
    'libcurl': dependency('libcurl', version: '>=7.81', native: native),
    'liblz4': dependency('liblz4', version: '>=1.9', native: native),
    'libxxhash': dependency('libxxhash', version: '>=0.8', native: native),
    'libzstd': dependency('libzstd', version: '>=1.4', native: native),
    'simdjson': dependency('simdjson', native: native, include_type: 'system'),
    'threads': dependency('threads', native: native),
    'tomlplusplus': dependency('tomlplusplus', version: '>=3.3', native: native, include_type: 'system'),
  }
  fmt_headers = outside['fmt'].partial_dependency(compile_args: true, includes: true)

  layer_libraries = {}
  all_layers = []
  foreach name, layer : layers
    needs = [fmt_headers]
    foreach library : layer['libraries']
      needs += outside[library]
    endforeach
    if layer['sources'].length() > 0 and name != 'cli'
      layer_libraries += {
        name: static_library(
          'cupack-' + name + suffix,
          layer['sources'],
          include_directories: generator_include,
          cpp_args: version_args,
          dependencies: needs,
          gnu_symbol_visibility: 'inlineshidden',
          native: native,
          pic: true,
        ),
      }
      all_layers += layer_libraries[name]
    endif
  endforeach

  layers_dep = declare_dependency(
    link_with: all_layers,
    include_directories: generator_include,
    dependencies: [outside['fmt'], outside['threads']],
  )
  cupack = executable(
    'cupack' + suffix,
    layers['cli']['sources'],
    cpp_args: version_args,
    dependencies: [layers_dep, outside['CLI11']],
    native: native,
    install: not native and not meson.is_subproject(),
  )
  if native == machines[0]
    cupack_for_build = cupack
  endif
endforeach
meson.override_find_program('cupack', cupack_for_build)

subdir('loader/library')
