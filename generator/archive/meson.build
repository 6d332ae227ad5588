layers += {
  'archive': {
    'sources': files(
      'index.cpp',
      'open.cpp',
      'reader.cpp',
      'source.cpp',
      'tar.cpp',
      'zstd.cpp',
    ),
    'libraries': ['libarchive', 'libcrypto', 'libzstd'],
  },
}
