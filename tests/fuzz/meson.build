# A file in harnesses/ is named after the layer whose parsers it calls. A fuzzer links only the
# layers that it uses, so that little is compiled with sanitizers.
fuzz_groups = {
  'target': {'harnesses': ['targets'], 'uses': []},
  'image': {'harnesses': ['fatbin', 'cubin', 'ptx', 'host'], 'uses': []},
  'package': {'harnesses': ['manifest', 'inputs_lock', 'minisign'], 'uses': []},
}

harness_sources = []
foreach layer, group : fuzz_groups
  harness_sources += files('harnesses' / layer + '.cpp')
endforeach
replay = executable(
  'replay',
  ['replay.cpp'] + harness_sources,
  include_directories: '..',
  dependencies: layers_dep,
)

# tests/fuzz/run sets up such a build.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('cpp_args')

foreach layer, group : fuzz_groups
  used = []
  foreach name : [layer] + group['uses'] + ['target', 'base']
    used += layer_libraries[name]
  endforeach
  foreach name : group['harnesses']
    test('corpus ' + name, replay, args: meson.current_source_dir() / 'corpus' / name, suite: 'fuzz', timeout: 300)
    if fuzzing
      executable(
        'fuzz-' + name,
        ['libfuzzer.cpp', 'harnesses' / layer + '.cpp'],
        cpp_args: '-DCUPACK_HARNESS=' + name,
        include_directories: ['..', generator_include],
        link_args: '-fsanitize=fuzzer',
        link_with: used,
      )
    endif
  endforeach
endforeach
