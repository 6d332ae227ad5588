layers += {
  'image': {
    'sources': files(

    ),
    'libraries': ['libzstd'],
  },
}
