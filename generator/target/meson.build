layers += {
  'target': {
    'sources': files(
      'compatibility.cpp',
      'grammar.cpp',
      'target.cpp',
      'version.cpp',
    ),
    'libraries': [],
  },
}
