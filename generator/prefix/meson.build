layers += {
  'prefix': {
    'sources': files(

    ),
    'libraries': [],
  },
}
