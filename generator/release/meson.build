layers += {
  'release': {
    'sources': files(
      'archive_reader.cpp',
      'folder_store.cpp',
      'index.cpp',
      'oci_store.cpp',
      'open.cpp',
      'pack.cpp',
      'publish.cpp',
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
