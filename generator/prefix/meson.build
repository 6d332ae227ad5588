layers += {
  'prefix': {
    'sources': files(
      'host_abi.cpp',
      'install.cpp',
      'installed.cpp',
      'selection.cpp',
      'transaction.cpp',
      'update.cpp',
      'version_order.cpp',
    ),
    'libraries': [],
  },
}
