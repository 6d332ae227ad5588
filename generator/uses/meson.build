layers += {
  'uses': {
    'sources': files(
      'fetcher.cpp',
      'lock.cpp',
      'lock_file.cpp',
      'requirements.cpp',
      'sync.cpp',
      'uses.cpp',
    ),
    'libraries': [],
  },
}
