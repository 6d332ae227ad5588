layers += {
  'image': {
    'sources': files(
      'bytes.cpp',
      'elf.cpp',
      'fatbin.cpp',
      'format.cpp',
      'ptx_tokens.cpp',
    ),
    'libraries': [],
  },
}
