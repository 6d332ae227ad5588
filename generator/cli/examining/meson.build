cli_sources += files('commands.cpp', 'diff.cpp', 'inspect.cpp')
