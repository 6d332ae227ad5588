layers += {
  'uses': {
    'sources': files(
      'fetcher.cpp',
      'lock.cpp',
      'lock_file.cpp',
      'set_check.cpp',
      'sync.cpp',
      'uses.cpp',
    ),
    'libraries': [],
  },
}
