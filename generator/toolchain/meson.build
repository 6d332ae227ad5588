layers += {
  'toolchain': {
    'sources': files(

    ),
    'libraries': [],
  },
}
