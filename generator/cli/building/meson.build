cli_sources += files(
  'build.cpp',
  'build_options.cpp',
  'cache.cpp',
  'commands.cpp',
  'init.cpp',
  'link.cpp',
  'probe.cpp',
)
