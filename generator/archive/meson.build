layers += {
  'archive': {
    'sources': files(

    ),
    'libraries': ['libarchive', 'libcrypto'],
  },
}
