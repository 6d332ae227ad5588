layers += {
  'emit': {
    'sources': files(
      'config_header.cpp',
      'depfile.cpp',
      'embed.cpp',
      'launchers.cpp',
      'pkg_config.cpp',
    ),
    'libraries': [],
  },
}
