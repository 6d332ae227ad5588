layers += {
  'loader': {
    'sources': files(
      'c_boundary.cpp',
      'c_link.cpp',
      'c_package.cpp',
      'choice.cpp',
      'link.cpp',
      'link_cache.cpp',
      'not_found.cpp',
      'open.cpp',
      'package.cpp',
      'storage.cpp',
      'verdict.cpp',
    ),
    'libraries': [],
  },
}
