layers += {
  'uses': {
    'sources': files(
      'lock.cpp',
      'lock_file.cpp',
      'outside.cpp',
      'requirements.cpp',
      'sync.cpp',
      'uses.cpp',
    ),
    'libraries': [],
  },
}
