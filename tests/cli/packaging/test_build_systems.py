"""The example project under Meson, CMake and make: whatever changes, one run catches up."""

import platform
import shutil
import sys
import time

import pytest
from support.harness import needs, run, write
from support.servers import free_port

pytestmark = needs("nvcc", "ninja", "pkg-config")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def times(folder):
    products = (p for p in folder.rglob("*") if p.suffix in (".o", ".stamp", ".a", ".fatbin"))
    return {path: path.stat().st_mtime_ns for path in [*products, folder / "demo"]}


def follow_edits(demo, env, *command):
    """Builds with `command`, which leaves demo/build/demo, after each kind of change."""
    build = demo / "build"

    def rebuild():
        run(*command, cwd=demo, env=env, timeout=7200)
        image = next(build.rglob("sm_80/scale.fatbin")).read_bytes()
        assert image in (build / "demo").read_bytes()
        settled = times(build)
        again = run(*command, cwd=demo, env=env)
        assert times(build) == settled, again.stdout
        assert command[0] != "ninja" or "no work to do" in again.stdout
        return image, run(build / "demo", env=env).stdout.splitlines()

    first_image, output = rebuild()
    assert output == ["scale: sm_80", "block size: 128"]

    edit(demo / "kernels/factor.cuh", "2.0f", "3.0f")
    assert rebuild()[0] != first_image

    write(demo, {"kernels/zero.cu": 'extern "C" __global__ void zero(int* p) { *p = 0; }\n'})
    time.sleep(0.02)
    (demo / "kernels/zero.cu").touch()  # As when someone saves it again: newer than its folder.
    assert rebuild()[1] == ["scale: sm_80", "zero: sm_80", "block size: 128"]

    edit(demo / "kernels/host/tuning.c", "128", "256")
    assert rebuild()[1][-1] == "block size: 256"

    (demo / "kernels/zero.cu").unlink()
    assert rebuild()[1] == ["scale: sm_80", "block size: 256"]


def check_installed(cupack, prefix):
    assert (prefix / "bin/demo").is_file()
    assert (prefix / "share/cupack/demo/sm_80/scale.fatbin").is_file()
    cupack("verify", prefix, "--allow-unsigned")


def add_wrap(demo, checkout):
    wrap = f"""\
        [wrap-git]
        url = file://{checkout}
        revision = main

        [provide]
        dependency_names = libcupack
        program_names = cupack
        """
    write(demo, {"subprojects/cupack.wrap": wrap})


@pytest.fixture
def set_up_subproject(demo, checkout, from_scratch):
    def set_up(meson, env, *options):
        add_wrap(demo, checkout)
        speed = [] if from_scratch else ["--buildtype=plain"]
        common = ["--force-fallback-for=cupack", "--prefix=/opt/demo", "--libdir=lib"]
        return run(meson, "setup", "build", *common, *speed, *options, cwd=demo, env=env)

    return set_up


def test_meson_subproject(meson, demo, set_up_subproject, compiler, warm_cupack, tmp_path):
    env = {**warm_cupack.env, "CXX": " ".join(compiler)}
    set_up_subproject(meson, env)
    follow_edits(demo, env, "ninja", "-C", "build")

    assert run(meson, "introspect", "--tests", demo / "build").stdout.strip() == "[]"
    assert "bundled-kernels" not in run(meson, "introspect", "--targets", demo / "build").stdout

    run(meson, "install", "-C", demo / "build", "--destdir", tmp_path / "root", env=env)
    prefix = tmp_path / "root/opt/demo"
    check_installed(warm_cupack, prefix)
    assert [path.name for path in (prefix / "bin").iterdir()] == ["demo"]
    output = run(prefix / "bin/demo", env={"LD_LIBRARY_PATH": prefix / "lib"}).stdout
    assert "scale: sm_80" in output


def test_meson_cross_build(meson, demo, set_up_subproject, compiler, warm_cupack, tmp_path):
    """The other machine has this one's processor, but Meson may run nothing built for it, and it
    lacks the libraries that only the program needs."""
    cross = f"""\
        [binaries]
        c = 'cc'
        cpp = {compiler!r}
        ar = 'ar'
        strip = 'strip'
        pkgconfig = '{tmp_path}/pkg-config'

        [properties]
        needs_exe_wrapper = true

        [host_machine]
        system = 'linux'
        cpu_family = '{platform.machine()}'
        cpu = '{platform.machine()}'
        endian = '{sys.byteorder}'
        """
    pkg_config = """\
        #!/bin/sh
        case "$*" in *CLI11* | *libarchive* | *libcurl* | *tomlplusplus*) exit 1 ;; esac
        exec pkg-config "$@"
        """
    write(tmp_path, {"cross.ini": cross, "pkg-config": pkg_config})
    env = {**warm_cupack.env, "CXX_FOR_BUILD": " ".join(compiler)}
    options = ["--cross-file", tmp_path / "cross.ini", "--wrap-mode=nofallback"]
    set_up_subproject(meson, env, *options, "--default-library=static")
    root = tmp_path / "root"
    run(meson, "install", "-C", demo / "build", "--destdir", root, env=env, timeout=7200)
    check_installed(warm_cupack, root / "opt/demo")
    assert "scale: sm_80" in run(root / "opt/demo/bin/demo").stdout


def test_meson_prefers_an_installed_cupack(meson, demo, checkout, installed, warm_cupack, tmp_path):
    env = {**warm_cupack.env, **installed}
    add_wrap(demo, checkout)
    run(meson, "setup", "build", "--prefix", tmp_path / "prefix", cwd=demo, env=env)
    assert not (demo / "subprojects/cupack").exists()
    follow_edits(demo, env, "ninja", "-C", "build")
    run(meson, "install", "-C", demo / "build", env=env)
    check_installed(warm_cupack, tmp_path / "prefix")


@needs("cmake", "make")
@pytest.mark.parametrize(("generator", "tool"), [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_cmake(generator, tool, demo, installed, warm_cupack, tmp_path):
    demo = shutil.move(demo, tmp_path / "a folder")
    env = {**warm_cupack.env, **installed}
    run("cmake", "-B", "build", "-G", generator, "-Werror=dev", cwd=demo, env=env)
    follow_edits(demo, env, tool, "-C", "build")
    env["DESTDIR"] = tmp_path / "root"
    run("cmake", "--install", demo / "build", "--prefix", "/opt/demo", env=env)
    check_installed(warm_cupack, tmp_path / "root/opt/demo")


@needs("nvcc", "cmake", "make")
@pytest.mark.parametrize(
    "configure, build",
    [
        ("cmake -B build -DFETCHCONTENT_FULLY_DISCONNECTED=ON", "cmake --build build"),
        ("meson setup build --wrap-mode=nodownload", "cupack build kernels -o out --meson build"),
    ],
)
def test_a_build_that_may_not_download_does_not(configure, build, demo, installed, warm_cupack):
    with open(demo / "kernels/cupack.toml", "a") as recipe:
        recipe.write('externals = ["lib"]\n[external.lib]\n')
        recipe.write(f'url = "http://127.0.0.1:{free_port()}/lib.zip"\nsha256 = "{"0" * 64}"\n')
    env = {**warm_cupack.env, **installed}
    run(*configure.split(), cwd=demo, env=env)
    result = run(*build.split(), cwd=demo, env=env, code=None)
    assert result.returncode != 0 and "an offline run does not ask" in result.stderr


@needs("cmake")
def test_cmake_explains_a_wrong_call(demo, installed):
    edit(demo / "CMakeLists.txt", "PATH kernels", "kernels")
    refusal = run("cmake", "-B", "build", cwd=demo, env=installed, code=1)
    assert "unknown arguments: kernels" in refusal.stderr


@needs("cmake")
@pytest.mark.parametrize(
    ("request_", "found"),
    [
        ("0.1...<1.0", False),
        ("0.1...<99", True),
        ("0.1...{version}", True),
        ("0.1...<{version}", False),
        ("COMPONENTS program libcupack OPTIONAL_COMPONENTS other", True),
        ("COMPONENTS other", False),
    ],
)
def test_cmake_honours_ranges_and_components(request_, found, installed, cupack, tmp_path):
    words = request_.format(version=cupack("--version").stdout.split()[1])
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
    write(tmp_path, {"CMakeLists.txt": f"{head}find_package(cupack {words} REQUIRED)\n"})
    folder = installed["LD_LIBRARY_PATH"] / "cmake/cupack"
    run(
        "cmake",
        "-B",
        "build",
        f"-Dcupack_DIR={folder}",
        cwd=tmp_path,
        env=installed,
        code=0 if found else 1,
    )


@needs("cmake")
def test_cmake_installs_a_libcupack_that_loads(installed, tmp_path):
    project = """\
        cmake_minimum_required(VERSION 3.21)
        project(p C)
        find_package(cupack REQUIRED)
        install(IMPORTED_RUNTIME_ARTIFACTS cupack::libcupack LIBRARY DESTINATION lib)
        """
    write(tmp_path, {"CMakeLists.txt": project})
    run("cmake", "-B", "build", cwd=tmp_path, env=installed)
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=tmp_path)
    assert (tmp_path / "prefix/lib/libcupack.so.1").read_bytes().startswith(b"\x7fELF")


@needs("make")
def test_makefile(demo, installed, warm_cupack, tmp_path):
    env = {**warm_cupack.env, **installed}
    follow_edits(demo, env, "make", "-j2")
    run("make", "--question", cwd=demo, env=env)
    run("make", "install", f"DESTDIR={tmp_path}/root", cwd=demo, env=env)
    check_installed(warm_cupack, tmp_path / "root/usr/local")
