layers += {
  'emit': {
    'sources': files(
      'config_header.cpp',
      'depfile.cpp',
      'embed.cpp',
      'image_arrays.cpp',
      'launchers.cpp',
      'linker_scripts.cpp',
      'module_namespaces.cpp',
      'pkg_config.cpp',
      'source_text.cpp',
      'typed_launchers.cpp',
    ),
    'libraries': [],
  },
}
