layers += {
  'tree': {
    'sources': files(
      'merge.cpp',
      'transaction.cpp',
      'writer.cpp',
    ),
    'libraries': [],
  },
}
