layers += {
  'remote': {
    'sources': files(
      'connection.cpp',
      'credentials.cpp',
      'folder_store.cpp',
      'http.cpp',
      'libcurl.cpp',
      'message.cpp',
      'oci_store.cpp',
      'registry.cpp',
      'store.cpp',
      'url.cpp',
      'web_store.cpp',
    ),
    'libraries': ['dl', 'libcurl'],
  },
}
