emit_source_files = files('embed.cpp', 'launchers.cpp')
