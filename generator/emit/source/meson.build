emit_source_files = files()
