layers += {
  'os': {
    'sources': files(
      'file_lock.cpp',
      'jobserver.cpp',
      'memory.cpp',
      'process.cpp',
    ),
    'libraries': [],
  },
}
