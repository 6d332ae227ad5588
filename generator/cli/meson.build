cli_sources = files('command.cpp', 'console.cpp', 'main.cpp', 'parser.cpp')
subdir('building')
subdir('shipping')
subdir('loading')
subdir('examining')
subdir('manual')
layers += {'cli': {'sources': cli_sources, 'libraries': ['CLI11']}}
