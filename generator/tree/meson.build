layers += {
  'tree': {
    'sources': files(
      'merge.cpp',
      'writer.cpp',
    ),
    'libraries': [],
  },
}
