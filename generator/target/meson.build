layers += {
  'target': {
    'sources': files(
      'compatibility.cpp',
      'grammar.cpp',
      'releases.cpp',
      'target.cpp',
      'version.cpp',
    ),
    'libraries': [],
  },
}
