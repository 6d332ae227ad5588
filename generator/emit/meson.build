subdir('source')
layers += {
  'emit': {
    'sources': emit_source_files + files(
      'config_header.cpp',
      'depfile.cpp',
      'pkg_config.cpp',
      'tree.cpp',
    ),
    'libraries': [],
  },
}
