# libcupack: its own layer and the whole of those that it uses, as a static and a shared library.
libcupack_objects = []
foreach name : libcupack_layers
  libcupack_objects += layer_libraries[name].extract_all_objects(recursive: false)
endforeach

libcupack_needs = []
foreach name : ['simdjson', 'fmt', 'libxxhash', 'libcrypto', 'dl', 'threads']
  libcupack_needs += outside[name]
endforeach

libcupack_include = include_directories('../include')

# A parent project installs only what its own programs need at run time.
prefer_static = get_option('default_library') == 'static'
libcupack_static = static_library(
  'cupack',
  objects: libcupack_objects,
  dependencies: libcupack_needs,
  link_language: 'cpp',
  pic: true,
  install: not meson.is_subproject(),
)
libcupack_shared = shared_library(
  'cupack',
  objects: libcupack_objects,
  dependencies: libcupack_needs,
  link_language: 'cpp',
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libcupack.map',
    '-Wl,--gc-sections',
  ],
  include_directories: libcupack_include,
  link_depends: 'libcupack.map',
  version: meson.project_version(),
  soversion: '1',
  install: not (meson.is_subproject() and prefer_static),
)

libcupack_shared_dep = declare_dependency(
  link_with: libcupack_shared,
  include_directories: libcupack_include,
)
libcupack_static_dep = declare_dependency(
  link_with: libcupack_static,
  include_directories: libcupack_include,
)
# The first override also answers dependency('libcupack') with no 'static'.
foreach static : [prefer_static, not prefer_static]
  meson.override_dependency(
    'libcupack',
    static ? libcupack_static_dep : libcupack_shared_dep,
    static: static,
  )
endforeach
libcupack_dep = prefer_static ? libcupack_static_dep : libcupack_shared_dep

if not meson.is_subproject()
  install_headers('../include/cupack.h')
  import('pkgconfig').generate(
    libcupack_shared,
    name: 'libcupack',
    filebase: 'libcupack',
    description: 'Loads the right CUDA kernels from a cupack package',
    libraries_private: libcupack_needs + ['-lstdc++', '-lm'],
  )
endif
