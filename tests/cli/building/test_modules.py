"""Matrices, features, budgets, and optional and prebuilt modules."""

import hashlib

import pytest
from support.building import KERNEL, build, plain_nvcc, project, without_toolkit
from support.harness import needs, run, write

pytestmark = needs("nvcc")


def macros(tree):
    lines = (tree / "include/demo/config.h").read_text().splitlines()
    return dict(line.split()[1:] for line in lines if len(line.split()) == 3 and "define" in line)


def test_a_matrix_makes_a_module_for_each_combination(warm_cupack, tmp_path):
    body = """
        [[module]]
        name = "gemm"
        sources = ["k.cu"]
        matrix = { TILE = [64, 128], DTYPE = ["int", "float"] }
    """
    text = 'extern "C" __global__ void k(DTYPE* p) { *p = TILE; }'
    source = project(tmp_path / "src", {"k.cu": text}, body=body)
    built = build(warm_cupack, "--modules", "gemm_float_64,gemm_int_128")
    present = {name: module["present"] for name, module in built.receipt["modules"].items()}
    assert present == {
        "gemm_float_128": False,
        "gemm_float_64": True,
        "gemm_int_128": True,
        "gemm_int_64": False,
    }
    expected = plain_nvcc(source, "k.cu", "sm_80", "-DDTYPE=int", "-DTILE=128")
    assert built.image("gemm_int_128") == expected


OPTIONAL = """
    [[module]]
    sources = ["k.cu"]
    [[module]]
    sources = ["fancy.cu"]
    optional = true
"""
ONLY_ON_90 = '#if __CUDA_ARCH__ < 900\n#error "needs Hopper"\n#endif\n'


def test_an_optional_module_that_fails_is_left_out_whole(warm_cupack, tmp_path):
    project(tmp_path / "src", {"k.cu": KERNEL, "fancy.cu": ONLY_ON_90}, body=OPTIONAL)
    for _ in range(2):
        built = build(warm_cupack, "--targets", "80,90")
        assert "needs Hopper" in built.stderr and "leaving out the optional 'fancy'" in built.stderr
        assert built.rows["fancy", "sm_80"]["status"] == "failed"
        assert built.rows["fancy", "sm_90"]["path"] is None
    assert macros(tmp_path / "out")["DEMO_HAS_FANCY"] == "0"
    assert not list((tmp_path / "out").rglob("fancy*"))
    assert "cannot build 'fancy' for sm_80" in build(warm_cupack, "--strict", code=1).stderr


def test_what_a_failed_optional_module_includes_is_watched(warm_cupack, tmp_path):
    files = {"k.cu": KERNEL, "fancy.cu": '#include "deep/a.h"', "deep/a.h": '#include "b.h"'}
    source = project(tmp_path / "src", files, body=OPTIONAL)
    inputs = build(warm_cupack).receipt["inputs"]
    assert str(source / "deep/a.h") in inputs["files"] and str(source / "deep") in inputs["folders"]


def test_with_no_toolkit_optional_modules_are_absent(cupack, tmp_path):
    body = (
        '[[module]]\nsources = ["k.cu"]\noptional = true\n[features]\nnew = { toolkit = ">=13.2" }'
    )
    project(tmp_path / "src", body=body)
    env = without_toolkit(tmp_path / "path")
    built = build(cupack, env=env)
    assert "no CUDA compiler" in built.reason("k", None) and "assume the newest" in built.stderr
    found = macros(tmp_path / "out")
    assert (found["DEMO_HAS_K"], found["DEMO_FEATURE_NEW"]) == ("0", "1")
    assert "no CUDA compiler" in build(cupack, "--strict", env=env, code=1).stderr
    assert build(cupack).built == [("k", "sm_80")]


def test_features(warm_cupack, tmp_path):
    body = """
        [[module]]
        sources = ["k.cu"]
        [[module]]
        sources = ["fast.cu"]
        when = "fast"
        [features]
        fast = false
        recent = { toolkit = ">=12.0" }
        future = { toolkit = ">=40.2" }
        linked = { library = "m" }
        listed = { library = "made-up" }
        missing = { library = "no-such-library" }
        no_bf16 = { oldest-target = "<80", define = "NO_BF16" }
    """
    files = {"k.cu": "#ifndef NO_BF16\n" + KERNEL + "#endif\n", "fast.cu": KERNEL}
    project(tmp_path / "src", files, body=body)
    write(tmp_path, {"made-up.pc": "Name: x\nDescription: x\nVersion: 1\n"})

    def on(*options, **env):
        built = build(warm_cupack, *options, env={"PKG_CONFIG_PATH": tmp_path, **env})
        modules = built.stored("manifest.json")["modules"]
        kernels = {name: len(module["images"][0]["kernels"]) for name, module in modules.items()}
        return {name for name, value in built.receipt["features"].items() if value}, kernels

    assert on() == ({"recent", "linked", "listed"}, {"k": 1})
    assert macros(tmp_path / "out")["DEMO_FEATURE_MISSING"] == "0"
    overridden = on("--feature", "fast=1", "--feature", "linked=0", "--targets", "75")
    assert overridden == ({"recent", "listed", "fast", "no_bf16"}, {"k": 0, "fast": 1})
    assert "future" in on(CUDARC_CUDA_VERSION=40020)[0]
    assert "recent" not in on(CUDARC_CUDA_VERSION=11080)[0]
    assert "13020" in build(warm_cupack, env={"CUDARC_CUDA_VERSION": "13.2"}, code=2).stderr


@pytest.mark.parametrize(
    ("budget", "words"),
    [
        ("registers = 2", "'k' has registers = "),
        ("shared-bytes = 100", "'k' has shared-bytes = 4096, over its budget of 100"),
        ("spill-bytes = 0", "'k' has spill-bytes = "),
        ("image-bytes = 10", "the image has image-bytes = "),
        ("registers = 255, shared-bytes = 4096", None),
    ],
)
def test_budgets(warm_cupack, tmp_path, budget, words):
    text = """
        extern "C" __global__ void k(volatile float* p) {
          __shared__ volatile float s[1024];
          float v[40];
          _Pragma("unroll") for (int i = 0; i < 40; ++i) v[i] = p[i];
          s[threadIdx.x] = 1;
          _Pragma("unroll") for (int i = 0; i < 40; ++i) p[i] = v[39 - i] + s[i];
        }
    """
    body = f'[[module]]\nsources = ["k.cu"]\nflags = ["-maxrregcount=24"]\nbudget = {{ {budget} }}'
    project(tmp_path / "src", {"k.cu": text}, body=body)
    said = build(warm_cupack, code=1 if words else 0).stderr
    assert not words or ("cannot build 'k' for sm_80" in said and words in said)


def test_keep_going_builds_the_rest_and_lists_every_failure(cupack, tmp_path):
    project(tmp_path / "src", {"k.cu": KERNEL, "a.cu": "#error one", "b.cu": "#error two"})
    built = build(cupack, "--keep-going", code=1)
    assert "2 of 3 jobs failed" in built.stderr and built.built == [("k", "sm_80")]
    assert "'a' for sm_80" in built.stderr and "'b' for sm_80" in built.stderr


@pytest.fixture(scope="module")
def vendor(tmp_path_factory):
    folder = write(
        tmp_path_factory.mktemp("vendor"), {"k.cu": KERNEL, "v.c": "int v(void) { return 1; }"}
    )
    commands = """
        nvcc --fatbin -arch=compute_80 -code=sm_80,compute_80 k.cu
        nvcc --cubin -arch=sm_90a k.cu
        nvcc --ptx -arch=sm_86 k.cu
        cc -fPIC -c v.c && ar rcs k.a v.o && cc -shared -Wl,-soname,libv.so.2 v.o -o k.so
    """
    run("sh", "-ec", commands, cwd=folder)
    return folder


def prebuilt(tmp_path, vendor, name, more=""):
    body = f'[[module]]\nname = "k"\nprebuilt = "{name}"\n{more}'
    files = {path.name: path.read_bytes() for path in vendor.glob("k.*")}
    return project(tmp_path / "src", files, body=body, targets=None)


@pytest.mark.parametrize(
    ("name", "kind", "targets"),
    [
        ("k.fatbin", "fatbin", ["sm_80", "compute_80"]),
        ("k.cubin", "fatbin", ["sm_90a"]),
        ("k.ptx", "ptx", ["compute_86"]),
        ("k.a", "static", [None]),
        ("k.so", "shared", [None]),
    ],
)
def test_a_prebuilt_file_tells_its_targets_and_needs_no_nvcc(
    cupack, tmp_path, vendor, name, kind, targets
):
    prebuilt(tmp_path, vendor, name)
    built = build(cupack, env=without_toolkit(tmp_path / "path"))
    assert list(built.rows) == [("k", target) for target in targets]
    assert built.receipt["modules"]["k"]["kind"] == kind
    assert built.rows["k", targets[0]]["status"] == "prebuilt"
    assert built.image("k", targets[0]) == (vendor / name).read_bytes()
    assert (tmp_path / "out/lib/libv.so.2").exists() == (kind == "shared")
    cupack("verify", "out", "--allow-unsigned")


def test_a_prebuilt_variable_wins_if_it_names_a_file(cupack, tmp_path, vendor):
    prebuilt(tmp_path, vendor, "k.ptx", 'prebuilt-env = "K_FILE"')
    built = build(cupack, env={"K_FILE": vendor / "k.cubin"})
    assert (
        list(built.rows) == [("k", "sm_90a")] and "K_FILE" in built.receipt["inputs"]["variables"]
    )
    for _ in range(2):
        built = build(cupack, env={"K_FILE": "/nowhere"})
        assert "warning: K_FILE names '/nowhere'" in built.stderr
        assert list(built.rows) == [("k", "compute_86")]


def test_prebuilt_refusals(cupack, tmp_path, vendor):
    def refusal(name, more="", code=1):
        write(
            prebuilt(tmp_path, vendor, name, more),
            {"cut": (vendor / "k.fatbin").read_bytes()[:300]},
        )
        return build(cupack, code=code).stderr

    digest = hashlib.sha256((vendor / "k.ptx").read_bytes()).hexdigest()
    refusal("k.ptx", f'sha256 = "{digest.upper()}"', code=0)
    assert f"the recipe pins {digest}" in refusal("k.cubin", f'sha256 = "{digest}"', code=3)
    assert "'gone' is not there" in refusal("gone")
    assert "leaving out the optional 'k'" in refusal("gone", "optional = true", code=0)
    assert "is not a fatbin, cubin, PTX" in refusal("k.cu")
    assert "cannot use 'k'" in refusal("cut")
    assert "of kind ptx, not static" in refusal("k.ptx", 'kind = "static"', code=2)
    assert "does not define the export 'w'" in refusal("k.a", 'exports = ["w"]')
