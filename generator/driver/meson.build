layers += {
  'driver': {
    'sources': files(
      'api.cpp',
      'context.cpp',
      'devices.cpp',
      'jit.cpp',
    ),
    'libraries': ['dl'],
  },
}
