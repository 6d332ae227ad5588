layers += {
  'image_info': {
    'sources': files(
      'cubin.cpp',
      'device_code.cpp',
      'host_code.cpp',
      'ptx.cpp',
      'unpack.cpp',
    ),
    'libraries': ['liblz4', 'libzstd'],
  },
}
