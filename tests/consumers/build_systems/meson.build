project('demo', 'c')

libcupack = dependency('libcupack')
cupack = find_program('cupack', native: true)
tree = meson.current_build_dir() / 'demo.tree'
stamp = custom_target(
  output: 'demo.stamp',
  depfile: 'demo.d',
  command: [cupack, 'build', files('kernels/cupack.toml'), '-o', tree,
            '--stamp', '@OUTPUT@', '--depfile', '@DEPFILE@', '--flat', '@OUTDIR@'],
)
flat = ['flat.stamp', 'demo_config.h', 'demo_embed.c', 'demo_embed.h', 'libtuning.a']
kernels = custom_target(input: stamp, output: flat, command: ['touch', '@OUTPUT0@'])
executable('demo', 'main.c', kernels, dependencies: libcupack, install: true)
meson.add_install_script(cupack, 'install', tree, '--prefix', get_option('prefix'), '--allow-unsigned')
