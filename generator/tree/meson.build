layers += {
  'tree': {
    'sources': files(
      'merge.cpp',
      'ownership.cpp',
      'record.cpp',
      'transaction.cpp',
      'writer.cpp',
    ),
    'libraries': [],
  },
}
