"""The manual's lines for Meson, CMake and make: a library that carries its kernels itself."""

import json
import re
import shutil

import pytest
from support.building import real_tools
from support.harness import ROOT, needs, run, write

pytestmark = needs("nvcc", "ninja", "readelf")
EXAMPLE = ROOT / "tests/consumers/library"


@pytest.mark.parametrize(
    ("language", "file"),
    [("meson", "meson.build"), ("cmake", "CMakeLists.txt"), ("make", "Makefile")],
)
def test_the_manual_shows_what_is_tested(language, file):
    manual = (ROOT / "docs/integration.md").read_text()
    (shown,) = re.findall(rf"^```{language}\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert shown in (EXAMPLE / file).read_text()


class Library:
    """A copy of the example."""

    def __init__(self, folder, cupack, installed):
        self.folder = shutil.copytree(EXAMPLE, folder / "mine")
        self.cupack = cupack
        self.env = {**cupack.env, **installed, "CXXFLAGS": "-DFLAG", "DESTDIR": folder / "root"}
        self.prefix = folder / "root/opt/mine"

    def run(self, *command):
        return run(*command, cwd=self.folder, env=self.env).stdout

    def build(self, *command):
        """Returns the program's settings and the image that it holds. One run must be enough."""
        self.run(*command)
        program = self.folder / "build/program"
        linked = program.stat().st_mtime_ns
        again = self.run(*command)
        assert program.stat().st_mtime_ns == linked
        assert command[0] != "ninja" or "no work to do" in again
        settings = self.run(program, self.folder.parent / "image").split()[1:]
        return settings, (self.folder.parent / "image").read_bytes()

    def follow_the_generated_header(self, *command):
        before = self.build(*command)[1]
        write(self.folder, {"factor.h.in": "#define FACTOR 3.0f\n"})
        settings, image = self.build(*command)
        assert image != before
        assert image == next(self.folder.glob("build/**/sm_80/scale.fatbin")).read_bytes()
        return settings

    def holds_targets(self, image, *targets):
        files = [next(self.folder.glob(f"build/**/{name}/scale.fatbin")) for name in targets]
        return image[16:] == b"".join(file.read_bytes()[16:] for file in files)

    def check_installed(self, version="3.2.0"):
        self.cupack("verify", self.prefix, "--allow-unsigned")
        manifest = json.loads((self.prefix / "share/cupack/demo/manifest.json").read_text())
        assert manifest["version"] == version
        assert (self.prefix / "lib64/libplugin.so.3").is_file()
        program = self.folder.parent / "static"
        self.run("cc", "main.c", self.prefix / "lib64/libmine.a", "-o", program)
        assert self.run(program, "/dev/null").startswith("settings:")


@pytest.fixture
def library(tmp_path, warm_cupack, installed):
    return Library(tmp_path, warm_cupack, installed)


def test_meson(meson, library):
    ninja = ["ninja", "-C", "build"]
    options = ["--prefix=/opt/mine", "--libdir=lib64", "-Db_ndebug=if-release"]
    library.run(meson, "setup", "build", *options)
    write(library.folder, {"build/libtuning.a": "the project's own"})
    assert library.follow_the_generated_header(*ninja) == ["FLAG"]
    assert "cupack" not in library.run("readelf", "--dynamic", "build/libmine.so")
    assert (library.folder / "build/libtuning.a").read_text() == "the project's own"

    library.run(meson, "configure", "build", "-Dbuildtype=release", "-Dcpp_std=c++20")
    assert library.build(*ninja)[0] == ["optimised", "NDEBUG", "FLAG", "C++20"]

    # Meson removes the outputs of targets that have gone.
    library.run(meson, "configure", "build", "-Dkernels=false")
    library.run(*ninja)
    (library.folder / "build/tuning.o").unlink(missing_ok=True)
    library.run(meson, "configure", "build", "-Dkernels=true")
    library.build(*ninja)

    library.run(meson, "configure", "build", "-Dgpu_targets=80,90")
    assert library.holds_targets(library.build(*ninja)[1], "sm_80", "sm_90")
    shutil.rmtree(library.folder / "build/demo.tree")
    library.run(meson, "install", "-C", "build")
    library.check_installed()

    # An older checkout, which had nothing but kernels.
    lines = (library.folder / "meson.build").read_text().replace("3.2.0", "3.1.0")
    write(library.folder, {"meson.build": lines[: lines.index("mine = ")]})
    library.run(meson, "install", "-C", "build")
    library.check_installed("3.1.0")


@needs("cmake")
def test_cmake(library):
    ninja = ["ninja", "-C", "build"]
    options = ["-DCMAKE_INSTALL_PREFIX=/opt/mine", "-DCMAKE_INSTALL_LIBDIR:STRING=lib64"]
    library.run("cmake", "-B", "build", "-G", "Ninja", "-Werror=dev", *options)
    assert library.follow_the_generated_header(*ninja) == ["FLAG"]
    assert "cupack" not in library.run("readelf", "--dynamic", "build/program")

    next(library.folder.glob("build/**/tuning.o")).unlink()
    library.build(*ninja)

    library.run("cmake", "build", "-DCMAKE_BUILD_TYPE=Release", "-DGPU_TARGETS=80;90")
    settings, image = library.build(*ninja)
    assert settings == ["optimised", "NDEBUG", "FLAG"]
    assert library.holds_targets(image, "sm_80", "sm_90")
    shutil.rmtree(library.folder / "build/demo.cupack/tree")
    library.build(*ninja)
    library.run("cmake", "--install", "build")
    library.check_installed()


@needs("cmake")
def test_cmake_with_several_configurations_and_a_library_named_as_the_package(library):
    lines = (library.folder / "CMakeLists.txt").read_text()
    lines = re.sub(r"\bmine\b(?!\.)", "demo", lines).replace('"${GPU_TARGETS}"', "80 90")
    write(library.folder, {"CMakeLists.txt": lines})
    options = ["-DCMAKE_CXX_STANDARD=20", "-DCMAKE_INSTALL_PREFIX=/"]  # Its libdir is usr/lib.
    library.run("cmake", "-B", "build", "-G", "Ninja Multi-Config", "-Werror=dev", *options)
    for name, settings in (("Debug", "FLAG C++20"), ("Release", "optimised NDEBUG FLAG C++20")):
        library.run("cmake", "--build", "build", "--config", name)
        program = library.folder / "build" / name / "program"
        assert library.run(program, "/dev/null") == f"settings: {settings}\n"
    assert "no work to do" in library.run("cmake", "--build", "build", "--config", "Debug")
    library.run("cmake", "--install", "build", "--config", "Release")
    root = library.env["DESTDIR"]
    assert (root / "lib/libplugin.so.3").is_file() and (root / "share/cupack/demo/sm_90").is_dir()


@needs("make")
def test_make(library):
    assert library.follow_the_generated_header("make", "-j2") == ["FLAG"]
    make = [
        "make",
        "CXXFLAGS=-O3 -DNDEBUG -DTEXT='\"a b\"'",
        "GPU_TARGETS=80 90",
        "PREFIX=/opt/it's mine",
        "LIBDIR=lib64",
    ]
    settings, image = library.build(*make)
    assert settings == ["optimised", "NDEBUG"]
    assert library.holds_targets(image, "sm_80", "sm_90")
    library.run(*make, "install")
    library.prefix = library.prefix.with_name("it's mine")
    library.check_installed()


def test_a_c_library_links_a_cuda_module_as_the_manual_says(meson, library):
    manual = (ROOT / "docs/integration.md").read_text()
    (added,) = re.findall(r"^\| Meson \| `(link_language.*?)`", manual, re.MULTILINE)
    lines = (library.folder / "meson.build").read_text()
    recipe = (library.folder / "kernels/cupack.toml").read_text()
    source = """\
        #include <string>
        __global__ void k() {}
        extern "C" const char* demo_settings() {
          k<<<1, 1>>>();
          static const std::string text(20, 'x');
          return text.c_str();
        }
        """
    files = {
        "meson.build": lines.replace("kernels, install: true", f"kernels, {added}"),
        "kernels/cupack.toml": recipe.replace("tuning.cpp", "tuning.cu"),
        "kernels/host/tuning.cu": source,
    }
    write(library.folder, files)
    library.env["CUDA_PATH"] = real_tools()["nvcc"].parents[1]
    # Meson 1.0.1 links the shared runtime, which the loader's cache need not have.
    library.env["LD_LIBRARY_PATH"] = library.env["CUDA_PATH"] / "lib64"
    library.run(meson, "setup", "build")
    library.run("ninja", "-C", "build")
    assert meson == "meson" or "cudart" not in library.run(
        "readelf", "--dynamic", "build/libmine.so"
    )
