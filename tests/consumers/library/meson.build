project('mine', 'c', 'cpp', version: '3.2.0')

if not get_option('kernels')
  subdir_done()
endif
factor_h = custom_target(input: 'factor.h.in', output: 'factor.h', command: ['cp', '@INPUT@', '@OUTPUT@'])

cupack = find_program('cupack', native: true)
tree = meson.current_build_dir() / 'demo.tree'
flat = ['demo_images.c', 'demo_images.h', 'tuning.o']
build = [cupack, 'build', files('kernels/cupack.toml'), '-o', tree, '--stamp', '@OUTPUT0@',
         '--flat', '@OUTDIR@', '--flat-files', ','.join(flat), '--external', 'gen=@OUTDIR@',
         '--meson', meson.global_build_root(), '--cxx', ' '.join(meson.get_compiler('cpp').cmd_array()),
         '--targets', get_option('gpu_targets'), '--package-version', meson.project_version()]
stamp = custom_target(output: 'demo.stamp', depfile: 'demo.d', depends: factor_h,
                      command: [build, '--depfile', '@DEPFILE@'])
kernels = custom_target(output: ['demo.flat.stamp', flat], depends: stamp,
                        command: [build, '--quiet'], build_by_default: true)
meson.add_install_script(cupack, 'install', tree, '--prefix', get_option('prefix'),
                         '--allow-unsigned', '--allow-downgrade', '--allow-foreign-host')
mine = both_libraries('mine', 'mine.c', kernels, install: true)

executable('program', 'main.c', link_with: mine)
