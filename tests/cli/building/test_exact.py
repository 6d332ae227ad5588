"""Images are the bytes that nvcc makes, wherever the sources lie."""

import os
import shutil

import pytest
from support.building import INPUTS, KERNEL, build, plain_nvcc, project, script
from support.harness import ROOT, TOOLKITS, needs, snapshot, write

pytestmark = needs("nvcc")
FLAGS = ["-O3", "-std=c++17", "--use_fast_math"]


def test_bundled_kernels_equal_nvccs(warm_cupack):
    built = build(warm_cupack, "--targets", "90", source=ROOT / "kernels")
    modules = built.stored("inputs.lock")["modules"]
    assert ("hopper_gemm", "sm_90a") in built.rows and len(built.rows) >= 7
    for module, target in built.rows:
        inputs = modules[module]
        expected = plain_nvcc(ROOT / "kernels", inputs["sources"][0], target, *inputs["flags"])
        assert built.image(module, target) == expected, module


@pytest.mark.parametrize(
    ("name", "targets"), [("sinpi", "80 86"), ("gemm", "120 121"), ("launch_bounds", "86 89")]
)
def test_each_target_gets_its_own_tuning(cupack, tmp_path, name, targets):
    source = project(tmp_path / "src", {"k.cu": (INPUTS / f"per-target/{name}.cu").read_bytes()})
    built = build(cupack, "--targets", targets)
    assert built.steps["cicc"] == 2
    for _, target in built.rows:
        assert built.image("k", target) == plain_nvcc(source, "k.cu", target)


@pytest.mark.parametrize("toolkit", [None, *TOOLKITS], ids=lambda t: t.name if t else "default")
def test_every_kind_of_image_with_every_toolkit(cupack, tmp_path, toolkit):
    nvcc = toolkit / "bin/nvcc" if toolkit else "nvcc"
    modules = "".join(
        f'[[module]]\nname = "{kind}"\nkind = "{kind}"\nsources = ["k.cu"]\nonly = {only}\n'
        for kind, only in [("fatbin", "[]"), ("ptx", "[90]"), ("relocatable", '["100f"]')]
    )
    text = "#include <cuda_fp16.h>\n__global__ void k(half* p) { *p = hexp(*p) * half(N); }\n"
    settings = f"flags = {FLAGS}\ndefines = ['N=3']"
    source = project(tmp_path / "src", {"k.cu": text}, body=modules, build=settings)
    built = build(cupack, "--targets", "90+ptx,100f", "--nvcc", nvcc)
    assert len(built.rows) == 5 and "nvcc" not in built.steps
    for module, target in built.rows:
        flags = [*FLAGS, "-DN=3", *(["-rdc=true"] if module == "relocatable" else [])]
        mode = "--ptx" if module == "ptx" else "--fatbin"
        expected = plain_nvcc(source, "k.cu", target, *flags, nvcc=nvcc, mode=mode)
        assert built.image(module, target) == expected, (module, target)


def test_machine_code_and_ptx_of_one_target_share_their_steps(cupack, tmp_path):
    project(tmp_path / "src")
    steps = build(cupack, "--targets", "90+ptx", "-j4").steps
    assert steps == {"preprocess": 1, "cicc": 1, "ptxas": 2, "fatbinary": 2}


def test_the_nvcc_engine_gives_the_same_tree_and_is_cached(cupack, tmp_path):
    source = project(tmp_path / "src", {"k.cu": '#include "a b.h"\n' + KERNEL, "a b.h": ""})
    build(cupack)
    assert build(cupack, "--engine", "nvcc", out="oracle").steps == {"nvcc": 1}
    assert snapshot(tmp_path / "oracle") == snapshot(tmp_path / "out")
    assert build(cupack, "--engine", "nvcc", out="again").steps == {}
    write(source, {"a b.h": "// edited"})
    assert build(cupack, "--engine", "nvcc").reason() == "'a b.h' changed"


@pytest.mark.parametrize("flags", [[], ["--flag=-lineinfo"]], ids=["plain", "lineinfo"])
def test_two_checkouts_with_cold_caches_agree(cupack, tmp_path, flags):
    files = {path.name: path.read_bytes() for path in (INPUTS / "paths").glob("*.cu")}
    files["asserts.cu"] = '#include <x.h>\n#include "y.h"\n__global__ void k(int i) { x(i); y(i); }'
    check = "#include <cassert>\n__device__ void {}(int i) {{ assert(i); }}\n"
    files["inc/y.h"] = check.format("y")
    trees = []
    for place in (tmp_path / "one", tmp_path / "another place" / "deeper"):
        source = project(place / "src", files, build='externals = ["x"]')
        os.utime(source / "anonymous.cu", (len(trees), len(trees)))
        external = write(place / "outside", {"x.h": check.format("x")})
        options = ["--external", f"x={external}", f"--flag=-I{source}/inc", *flags]
        build(cupack, *options, "--cache-dir", place / "cache", source=source, out=place / "out")
        trees.append(snapshot(place / "out"))
    assert trees[0] == trees[1]
    assert not [name for name, data in trees[0].items() if str(tmp_path).encode() in data]


def test_debug_images_are_keyed_on_their_folder(cupack, tmp_path):
    project(tmp_path / "src", build='flags = ["-G"]')
    first = build(cupack)
    assert build(cupack, out="again").steps == {}
    shutil.copytree(tmp_path / "src", tmp_path / "moved")
    moved = build(cupack, source="moved", out="other")
    assert moved.steps["cicc"] == 1 and moved.image() != first.image()


@pytest.mark.parametrize("case", ["builtin_line", "raw_blank_line", "raw_line_marker"])
def test_layout_that_reaches_the_code_is_compiled(cupack, tmp_path, case):
    images = []
    for stage in ("before", "after"):
        text = (INPUTS / f"early-stop/{case}.{stage}.cu").read_bytes()
        source = project(tmp_path / "src", {"k.cu": text})
        images.append(build(cupack).image())
    assert images[0] != images[1] == plain_nvcc(source, "k.cu")


def test_a_moved_warning_has_its_new_line(cupack, tmp_path):
    for stage, line in [("before", 1), ("after", 3)]:
        text = (INPUTS / f"early-stop/warning_line.{stage}.cu").read_bytes()
        project(tmp_path / "src", {"k.cu": text})
        assert f"src/k.cu({line}): warning" in build(cupack).stderr


def test_shared_ptx_is_nvccs_own_pairing_and_is_recorded(cupack, tmp_path):
    text = """
        __global__ void k(float* p) {
        #if __CUDA_ARCH__ >= 890
          *p += 1;
        #endif
          *p = sinpif(*p);
        }
    """
    source = project(tmp_path / "src", {"k.cu": text}, targets="[80, 86, 89, 90, '90a']")
    built = build(cupack, "--share-ptx")
    images = built.stored("manifest.json")["modules"]["k"]["images"]
    origins = {image["target"]: image.get("ptx_from") for image in images}
    assert origins["sm_86"] == "compute_80"
    assert origins["sm_80"] is origins["sm_89"] is origins["sm_90a"] is None
    assert built.steps["cicc"] == list(origins.values()).count(None)
    assert built.steps["preprocess"] == 5
    for target, arch in origins.items():
        assert built.image("k", target) == plain_nvcc(source, "k.cu", target, arch=arch)
    assert build(cupack, "--share-ptx", out="again").steps == {}
    assert build(cupack).built[0] == ("k", "sm_86")


@pytest.mark.parametrize("engine", ["staged", "nvcc"])
def test_odd_characters_arrive_whole_and_no_shell_reads_them(cupack, tmp_path, engine):
    odd = "a b,c'$(touch ran)`touch ran`;#é"
    place = "sp ace" if engine == "nvcc" else odd
    text = "#include <h.h>\n__device__ char s[] = TEXT;\nstatic_assert(ADD(1, 2) == 3);\n"
    modules = '[[module]]\nname = "k"\nkind = "ptx"\nsources = ["*.cu"]'
    source = project(tmp_path / place, {f"{place}.cu": text}, body=modules, build="externals = 'x'")
    write(tmp_path / f"inc {odd}", {"h.h": ""})
    options = [f'-DTEXT="{odd}\\\\"', "-DADD(a,b)=(a + b)", "--external", f"x=inc {odd}"]
    ptx = build(cupack, *options, "--engine", engine, source=source).image("k", "compute_80")
    assert ", ".join(str(byte) for byte in f"{odd}\\".encode()).encode() in ptx
    assert not list(tmp_path.rglob("ran"))
    assert build(cupack, *options, "--engine", engine, source=source, out="again").steps == {}


def test_the_nvcc_engine_refuses_a_path_that_its_shell_would_run(cupack, tmp_path):
    project(tmp_path / "$(touch ran)")
    built = build(cupack, "--engine", "nvcc", source="$(touch ran)", code=2)
    assert "to a shell" in built.stderr and not list(tmp_path.rglob("ran"))


def test_nvccs_own_threads_change_nothing(cupack, tmp_path):
    source = project(tmp_path / "src")
    assert build(cupack, "--flag=-t4").image() == plain_nvcc(source, "k.cu", "sm_80", "-t4")
    for words in (["-t", "0"], ["--threads=8"], []):
        assert build(cupack, *(f"--flag={word}" for word in words)).steps == {}
    write(tmp_path, {"wrapper/nvcc": script("nvcc", 'set -- -t4 "$@"')})
    assert build(cupack, "--nvcc", "wrapper/nvcc", out="wrapped").steps == {"preprocess": 1}
