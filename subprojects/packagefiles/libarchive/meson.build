project('libarchive', 'c', version: '3.8.9', license: 'BSD-2-Clause')

# libarchive's own configure script makes hundreds of checks, so it is run rather than imitated.
# cupack needs zstd for its own archives, and zlib for wheels. For a source archive in bzip2 or xz,
# libarchive then runs those programs.
compressors = [dependency('libzstd'), dependency('zlib')]
options = ['--disable-shared', '--enable-static', '--with-pic', '--with-zstd', '--with-zlib']
foreach feature : ['acl', 'xattr', 'bsdcat', 'bsdcpio', 'bsdtar', 'bsdunzip', 'maintainer-mode']
  options += '--disable-' + feature
endforeach
foreach library : ['bz2lib', 'expat', 'iconv', 'libb2', 'lz4', 'lzma', 'openssl', 'xml2']
  options += '--without-' + library
endforeach

autotools = import('unstable-external_project').add_project('configure', configure_options: options)
libarchive_dep = declare_dependency(dependencies: [autotools.dependency('archive'), compressors])
