layers += {
  'libcupack': {
    'sources': files(
      'capi/boundary.cpp',
      'capi/link.cpp',
      'capi/package.cpp',
      'loader/choice.cpp',
      'loader/link.cpp',
      'loader/link_cache.cpp',
      'loader/not_found.cpp',
      'loader/open.cpp',
      'loader/package.cpp',
      'loader/storage.cpp',
      'loader/verdict.cpp',
    ),
    'libraries': [],
  },
}
