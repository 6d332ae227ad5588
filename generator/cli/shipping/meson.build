cli_sources += files(
  'commands.cpp',
  'trust_options.cpp',
)
