"""A crate whose build script knows cupack only through the receipt."""

import os
import shutil
from pathlib import Path

import pytest
from support.harness import PROGRAM, ROOT, needs, run, write

# Distributions ship crates' sources here, which spares the test a network.
REGISTRY = Path("/usr/share/cargo/registry")


@needs("cargo", "nvcc")
@pytest.mark.skipif(not list(REGISTRY.glob("serde_json-*")), reason="needs librust-serde-json-dev")
def test_a_crate(warm_cupack, tmp_path):
    crate = shutil.copytree(ROOT / "tests/consumers/cargo", tmp_path / "crate")
    config = f'[source.crates-io]\nreplace-with = "local"\n[source.local]\ndirectory = "{REGISTRY}"'
    write(crate, {".cargo/config.toml": config})
    wrapper = f'#!/bin/sh\necho >> "{tmp_path}/calls"\nexec "{PROGRAM}" "$@"\n'
    folders = [str(write(tmp_path / "bin", {"cupack": wrapper})), *os.environ["PATH"].split(":")]

    def cargo_run(folders=folders, **env):
        env = {**warm_cupack.env, "PATH": ":".join(folders), "CARGO_HOME": tmp_path / "home", **env}
        said = run("cargo", "run", "--offline", cwd=crate, env=env).stdout.splitlines()
        return said, len((tmp_path / "calls").read_text())

    whole = ["ptx true", "fatbin [50, ed, 55, ba]", "block 128", "pools true legacy false"]
    assert cargo_run() == (whole, 1)
    write(crate, {"notes.txt": "no input"})
    assert cargo_run() == (whole, 1)
    write(crate, {"kernels/block.cuh": "constexpr int block = 64;"})
    said, calls = cargo_run()
    assert said[2] == "block 64" and calls == 2
    said, calls = cargo_run(CUDARC_CUDA_VERSION=11000)
    assert said[3] == "pools false legacy false" and calls == 3

    bare = [folder for folder in folders if not shutil.which("nvcc", path=folder)]
    if not shutil.which("cc", path=":".join(bare)):
        pytest.skip("nvcc lies beside the C compiler, and cannot be hidden")
    assert cargo_run(bare, CUPACK_CUDA_ROOTS=tmp_path) == (["pools true legacy false"], 4)
