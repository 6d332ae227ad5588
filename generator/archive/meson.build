layers += {
  'archive': {
    'sources': files(
      'index.cpp',
      'open.cpp',
      'pack.cpp',
      'reader.cpp',
      'sbom.cpp',
      'secret_key.cpp',
      'source.cpp',
      'tar.cpp',
      'zstd.cpp',
    ),
    'libraries': ['libarchive', 'libcrypto', 'libzstd'],
  },
}
