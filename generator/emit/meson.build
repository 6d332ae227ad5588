subdir('source')
layers += {
  'emit': {
    'sources': emit_source_files + files(

    ),
    'libraries': [],
  },
}
