layers += {
  'cache': {
    'sources': files(
      'entry.cpp',
      'remote.cpp',
      'store.cpp',
      'upkeep.cpp',
    ),
    'libraries': [],
  },
}
