layers += {
  'report': {
    'sources': files(

    ),
    'libraries': [],
  },
}
