layers += {
  'http': {
    'sources': files(
      'client.cpp',
      'connection.cpp',
      'credentials.cpp',
      'libcurl.cpp',
      'message.cpp',
      'transfers.cpp',
      'url.cpp',
    ),
    'libraries': ['dl', 'libcurl'],
  },
}
