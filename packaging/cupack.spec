%bcond_without check

Name:           cupack
Version:        1.1.0
Release:        1%{?dist}
Summary:        Build, sign and install packages of CUDA kernels
License:        Apache-2.0
# From `meson dist`.
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  gcc-c++ >= 12
BuildRequires:  meson >= 1.0.1
BuildRequires:  pkgconfig(CLI11) >= 2.1
BuildRequires:  pkgconfig(fmt) >= 8
BuildRequires:  pkgconfig(libarchive) >= 3.6
BuildRequires:  pkgconfig(libcrypto) >= 3
BuildRequires:  pkgconfig(libcurl) >= 7.81
BuildRequires:  pkgconfig(liblz4)
BuildRequires:  pkgconfig(libsodium) >= 1.0.18
BuildRequires:  pkgconfig(libxml-2.0) >= 2.9
BuildRequires:  pkgconfig(libxxhash) >= 0.8
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(RapidJSON) >= 1.1
BuildRequires:  pkgconfig(tomlplusplus) >= 3.3
%if %{with check}
BuildRequires:  pkgconfig(gtest_main)
%endif

# Opened at run time, by the commands that read or write an archive.
Requires:       libarchive >= 3.6
# Opened at run time, by the commands that reach a server.
Recommends:     libcurl
Recommends:     libxml2
# For externals that come from a repository.
Suggests:       git-core

%description
cupack turns a folder of CUDA sources into a signed package that any build
system can use and that loads on any GPU it was built for. Compiling kernels
takes NVIDIA's nvcc; verifying, installing and inspecting packages do not.

%package -n libcupack
Summary:        Load packages of CUDA kernels

%description -n libcupack
libcupack opens a package made by cupack, verifies it, and loads the right
image for each GPU.

%package -n libcupack-devel
Summary:        Header, pkg-config file and CMake package of libcupack
Requires:       libcupack%{?_isa} = %{version}-%{release}
Recommends:     cupack

%description -n libcupack-devel
What a program needs to be built with libcupack.

%package -n libcupack-static
Summary:        Static library of libcupack
Requires:       libcupack-devel%{?_isa} = %{version}-%{release}
# libcupack.a takes these in only where they have a static form.
Requires:       pkgconfig(libcrypto)
Requires:       pkgconfig(libsodium)

%description -n libcupack-static
What a program needs to carry libcupack within itself.

%prep
%autosetup

# Meson is called directly because not every distribution has macros for it.
%build
%{?set_build_flags}
meson setup rpm-build --buildtype=plain --wrap-mode=nodownload \
  --prefix=%{_prefix} --libdir=%{_libdir} --mandir=%{_mandir} \
  -Dkernels=disabled -Dmanual=enabled -Dtests=%{?with_check:enabled}%{!?with_check:disabled}
meson compile -C rpm-build %{?_smp_mflags}

%install
meson install -C rpm-build --no-rebuild --destdir %{buildroot}

%check
%if %{with check}
meson test -C rpm-build --print-errorlogs
%endif

%files
%license LICENSE
%doc CHANGELOG.md README.md docs
%{_bindir}/cupack
%{_mandir}/man1/cupack*.1*
%{_datadir}/bash-completion/completions/cupack
%{_datadir}/fish/vendor_completions.d/cupack.fish
%{_datadir}/zsh/site-functions/_cupack

%files -n libcupack
%license LICENSE
%{_libdir}/libcupack.so.1{,.*}

%files -n libcupack-devel
%{_includedir}/cupack.h
%{_libdir}/libcupack.so
%{_libdir}/cmake/cupack/
%{_libdir}/pkgconfig/libcupack.pc

%files -n libcupack-static
%{_libdir}/libcupack.a

%changelog
* Wed Dec 30 2026 cupack maintainers - 1.1.0-1
- New upstream release.

* Fri Dec 25 2026 cupack maintainers - 1.0.0-1
- First release.
