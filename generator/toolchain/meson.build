layers += {
  'toolchain': {
    'sources': files(
      'dry_run.cpp',
      'flags.cpp',
      'gpus.cpp',
      'host.cpp',
      'identify.cpp',
      'search.cpp',
      'target_choice.cpp',
      'toolchain.cpp',
    ),
    'libraries': [],
  },
}
