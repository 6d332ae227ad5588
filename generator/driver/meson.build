layers += {
  'driver': {
    'sources': files('api.cpp', 'devices.cpp'),
    'libraries': ['dl'],
  },
}
