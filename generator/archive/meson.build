layers += {
  'archive': {
    'sources': files(
      'tar.cpp',
      'unpack.cpp',
      'zstd.cpp',
    ),
    'libraries': ['libarchive', 'libzstd'],
  },
}
