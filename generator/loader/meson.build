layers += {
  'loader': {
    'sources': files(

    ),
    'libraries': [],
  },
}
