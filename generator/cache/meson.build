layers += {
  'cache': {
    'sources': files(

    ),
    'libraries': [],
  },
}
