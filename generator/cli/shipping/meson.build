cli_sources += files(
  'commands.cpp',
  'install.cpp',
  'keygen.cpp',
  'options.cpp',
  'pack.cpp',
  'signing_key.cpp',
  'summary.cpp',
  'trust_options.cpp',
  'uninstall.cpp',
  'verify.cpp',
)
