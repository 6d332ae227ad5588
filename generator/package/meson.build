layers += {
  'package': {
    'sources': files(
      'inputs_lock.cpp',
      'layout.cpp',
      'manifest.cpp',
      'schema.cpp',
    ),
    'libraries': ['libcrypto'],
  },
}
