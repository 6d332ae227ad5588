layers += {
  'image': {
    'sources': files(
      'bytes.cpp',
      'cubin.cpp',
      'device_code.cpp',
      'elf.cpp',
      'fatbin.cpp',
      'format.cpp',
      'host_code.cpp',
      'ptx.cpp',
      'ptx_tokens.cpp',
      'unpack.cpp',
    ),
    'libraries': ['liblz4', 'libzstd'],
  },
}
