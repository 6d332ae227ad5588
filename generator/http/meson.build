layers += {
  'http': {
    'sources': files(
      'client.cpp',
      'connection.cpp',
      'credentials.cpp',
      'libcurl.cpp',
      'message.cpp',
      'url.cpp',
    ),
    'libraries': ['dl', 'libcurl'],
  },
}
