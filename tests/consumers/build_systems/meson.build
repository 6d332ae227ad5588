project('demo', 'c')

libcupack = dependency('libcupack')
cupack = find_program('cupack', native: true)
tree = meson.current_build_dir() / 'demo.tree'
flat = ['demo_config.h', 'demo_embed.c', 'demo_embed.h', 'libtuning.a']
build = [cupack, 'build', files('kernels/cupack.toml'), '-o', tree, '--stamp', '@OUTPUT0@',
         '--flat', '@OUTDIR@', '--flat-files', ','.join(flat)]
stamp = custom_target(output: 'demo.stamp', depfile: 'demo.d', command: [build, '--depfile', '@DEPFILE@'])
kernels = custom_target(output: ['demo.flat.stamp', flat], depends: stamp, command: [build, '--quiet'])
executable('demo', 'main.c', kernels, dependencies: libcupack, install: true)
meson.add_install_script(cupack, 'install', tree, '--prefix', get_option('prefix'),
                         '--allow-unsigned', '--allow-downgrade', '--allow-foreign-host')
