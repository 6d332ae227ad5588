# A file in harnesses/ is named after the layer whose parsers it calls. So that little is compiled
# with sanitizers, a fuzzer links the low `layers` whole and only single `sources` of the others.
fuzz_groups = {
  'target': {'harnesses': ['targets'], 'layers': [], 'sources': []},
  'image_info': {'harnesses': ['fatbin', 'cubin', 'ptx', 'host'], 'layers': ['image_info', 'image'], 'sources': []},
  'package': {'harnesses': ['manifest', 'inputs_lock', 'minisign'], 'layers': ['package'], 'sources': []},
  'release': {
    'harnesses': ['index', 'secret_key'],
    'layers': ['package'],
    'sources': ['release/index.cpp', 'release/secret_key.cpp'],
  },
  'uses': {'harnesses': ['lock'], 'layers': ['package'], 'sources': ['uses/lock_file.cpp']},
  'compile': {
    'harnesses': ['depfile', 'plan', 'includes'],
    'layers': [],
    'sources': ['compile/depfile.cpp', 'compile/include_scan.cpp', 'compile/plan.cpp', 'toolchain/dry_run.cpp'],
  },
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
  override_options: compile_options,
)

# tests/fuzz/run sets up such a build.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('cpp_args')

foreach layer, group : fuzz_groups
  foreach name : group['harnesses']
    test('corpus ' + name, replay, args: meson.current_source_dir() / 'corpus' / name, suite: 'fuzz', timeout: 300)
  endforeach
  if not fuzzing
    continue
  endif
  used = []
  foreach name : group['layers'] + ['target', 'base']
    used += layer_libraries[name]
  endforeach
  objects = []
  foreach path : group['sources']
    owner = path.split('/')[0]
    foreach source : layers[owner]['sources']
      if owner / import('fs').name(source) == path
        objects += layer_libraries[owner].extract_objects(source)
      endif
    endforeach
  endforeach
  foreach name : group['harnesses']
    executable(
      'fuzz-' + name,
      ['libfuzzer.cpp', 'harnesses' / layer + '.cpp'],
      cpp_args: '-DCUPACK_HARNESS=' + name,
      include_directories: ['..', generator_include],
      link_args: '-fsanitize=fuzzer',
      link_with: used,
      objects: objects,
    )
  endforeach
endforeach
