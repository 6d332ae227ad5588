cli_sources += files(
  'bash.cpp',
  'commands.cpp',
  'fish.cpp',
  'man.cpp',
  'markdown.cpp',
  'topic.cpp',
  'zsh.cpp',
)
