layers += {
  'release': {
    'sources': files(
      'folder_store.cpp',
      'index.cpp',
      'oci_store.cpp',
      'open.cpp',
      'pack.cpp',
      'publish.cpp',
      'reader.cpp',
      'registry.cpp',
      'sbom.cpp',
      'secret_key.cpp',
      'source.cpp',
      'store.cpp',
      'transfers.cpp',
      'web_store.cpp',
    ),
    'libraries': ['libcrypto'],
  },
}
