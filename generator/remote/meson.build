layers += {
  'remote': {
    'sources': files(
      'connection.cpp',
      'credentials.cpp',
      'http.cpp',
      'libcurl.cpp',
      'message.cpp',
      'url.cpp',
    ),
    'libraries': ['dl', 'libcurl'],
  },
}
