"""Toolkits from NVIDIA's real wheels, on a machine with no nvcc."""

import json
import shutil

import pytest
from support.building import build, project, without_toolkit
from support.harness import needs, run, write

CUTLASS_KERNEL = """
    #include <cutlass/numeric_conversion.h>
    #include "scale.cuh"
    extern "C" __global__ void narrow(const float* in, cutlass::bfloat16_t* out) {
      *out = cutlass::NumericConverter<cutlass::bfloat16_t, float>()(*in * scale);
    }
    """
PINNED = """
[[module]]
sources = ["k.cu"]
externals = ["cutlass"]

[[module]]
name = "host"
kind = "shared"
sources = ["launch.cu"]

[toolkit]
version = "13.0"

[external.cutlass]
pypi = "nvidia-cutlass==4.2.0.0"
include = ["cutlass_library/source/include"]
"""


@pytest.fixture
def no_nvcc(cupack, tmp_path):
    cupack.env |= without_toolkit(tmp_path / "bin")
    yield
    shutil.rmtree(tmp_path / "data", ignore_errors=True)


def test_an_installed_toolkit_is_found_until_it_is_removed(cupack, no_nvcc, nvidia_index, tmp_path):
    project(tmp_path / "src")
    assert "cupack toolkit install" in cupack("build", "src", "-o", "out", code=1).stderr
    installs = [cupack.start("toolkit", "install", "13.0", "--json") for _ in range(2)]
    (first, second), said = zip(*(install.communicate() for install in installs), strict=True)
    toolkit = json.loads(first)
    assert toolkit == json.loads(second) and toolkit["version"] == "13.0.2"
    assert "NVIDIA's licence" in "".join(said)
    assert sum("nvidia_nvvm" in path for path in nvidia_index.downloads()) == 1
    assert cupack.json("toolkit", "list") == {"toolkits": [toolkit]}
    assert build(cupack).receipt["toolkit"]["nvcc"] == toolkit["path"] + "/bin/nvcc"
    assert cupack.json("toolkit", "install", "13", env={"CUPACK_OFFLINE": 1}) == toolkit
    body = '[[module]]\nname = "m"\nkind = "shared"\nsources = ["f.c"]\nlinks = ["driver"]'
    project(tmp_path / "linked", {"f.c": "int f;"}, body=body)
    result = cupack("build", "linked", "-o", "linked-out", code=None)
    # It links on a machine that has the driver.
    assert result.returncode == 0 or "has no stub of libcuda.so" in result.stderr
    cupack("toolkit", "remove", "13.0")
    assert list((tmp_path / "data/toolkits").iterdir()) == []
    cupack("build", "src", "-o", "out", code=1)


@pytest.mark.parametrize(
    "words, code, remedy",
    [
        (["13.7"], 1, "the newest that the index has are 13.0.2"),
        (["12.9"], 2, "take 13.0 or newer"),
        (["13.0", "--components", "cublass"], 2, "did you mean 'cublas'"),
        (["13.0", "--components", "cublas"], 1, "lists no files of nvidia-cublas"),
    ],
)
def test_a_toolkit_that_cannot_be_had(cupack, nvidia_index, tmp_path, words, code, remedy):
    assert remedy in cupack("toolkit", "install", *words, code=code).stderr
    assert not (tmp_path / "data").exists()


def test_a_pinned_release_is_reproduced_elsewhere(cupack, no_nvcc, nvidia_index, tmp_path):
    launch = "__global__ void k() {}\nvoid launch() { k<<<1, 1>>>(); }\n"
    files = {"k.cu": CUTLASS_KERNEL, "scale.cuh": "#define scale 2\n", "launch.cu": launch}
    source = project(tmp_path / "src", files, body=PINNED, build='flags = ["-std=c++17"]')
    assert "run 'cupack lock'" in cupack("build", "src", "-o", "out", code=1).stderr
    assert nvidia_index.server.requests() == []
    cupack("lock", "src")
    assert "127.0.0.1" not in (source / "cupack.lock").read_text()
    build(cupack, "--offline")
    assert b"externals/" not in (tmp_path / "out/share/cupack/demo/inputs.lock").read_bytes()
    cupack("keygen", "me")
    cupack("pack", "out", "-o", "dist", "--key", "me.key")

    shutil.rmtree(tmp_path / "data")
    cupack.env["CUPACK_DATA_DIR"] = tmp_path / "data/of someone else"
    theirs = shutil.move(source, tmp_path / "theirs")
    command = ("reproduce", "dist/demo-1.0.tar.zst", theirs, "--pubkey", "me.pub")
    assert "run 'cupack sync'" in cupack(*command, "--offline", code=1).stderr
    assert "is reproduced" in cupack(*command).stdout
    write(theirs, {"scale.cuh": "#define scale 3\n"})
    result = cupack.json(*command, code=1)
    assert result["different"] == ["share/cupack/demo/sm_80/k.fatbin"]
    assert result["causes"] == [{"kind": "source", "text": "'scale.cuh' has changed"}]


@needs("nvcc")
def test_a_named_nvcc_stands_in_for_the_pin_but_must_meet_requires(cupack, tmp_path):
    body = '[[module]]\nsources = ["k.cu"]\n[toolkit]\nversion = "13.9"\n'
    project(tmp_path / "src", body=body)
    build(cupack, "--nvcc", shutil.which("nvcc"))
    project(tmp_path / "src", body=body + 'requires = ">=13.9"')
    said = cupack("build", "src", "-o", "out", env={"CUPACK_NVCC": "nvcc"}, code=1).stderr
    assert "the recipe requires CUDA >=13.9" in said
    assert run("nvcc", "--version").stdout.split(", V")[1].split()[0] in said
