cli_sources += files('check.cpp', 'commands.cpp', 'embed.cpp', 'fleet.cpp')
