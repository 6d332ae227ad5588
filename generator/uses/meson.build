layers += {
  'uses': {
    'sources': files(
      'lock.cpp',
      'lock_file.cpp',
      'requirements.cpp',
      'sync.cpp',
      'uses.cpp',
    ),
    'libraries': [],
  },
}
