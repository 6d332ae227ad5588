layers += {
  'remote': {
    'sources': files(

    ),
    'libraries': ['libcurl'],
  },
}
