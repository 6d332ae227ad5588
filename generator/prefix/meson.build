layers += {
  'prefix': {
    'sources': files(
      'fetcher.cpp',
      'host_abi.cpp',
      'install.cpp',
      'installed.cpp',
      'lock.cpp',
      'lock_file.cpp',
      'merge.cpp',
      'publish.cpp',
      'selection.cpp',
      'set_check.cpp',
      'sync.cpp',
      'transaction.cpp',
      'transfers.cpp',
      'update.cpp',
      'uses.cpp',
      'version_order.cpp',
    ),
    'libraries': [],
  },
}
