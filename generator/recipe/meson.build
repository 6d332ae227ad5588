layers += {
  'recipe': {
    'sources': files(

    ),
    'libraries': ['tomlplusplus'],
  },
}
