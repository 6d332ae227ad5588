layers += {
  'driver': {
    'sources': files(

    ),
    'libraries': ['dl'],
  },
}
