layers += {
  'archive': {
    'sources': files(
      'tar.cpp',
      'zstd.cpp',
    ),
    'libraries': ['libarchive', 'libzstd'],
  },
}
