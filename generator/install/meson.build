layers += {
  'install': {
    'sources': files(
      'host_abi.cpp',
      'install.cpp',
      'installed.cpp',
      'selection.cpp',
      'transaction.cpp',
      'update.cpp',
    ),
    'libraries': [],
  },
}
