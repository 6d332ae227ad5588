layers += {
  'compile': {
    'sources': files(

    ),
    'libraries': [],
  },
}
