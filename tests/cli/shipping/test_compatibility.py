"""What earlier releases wrote stays readable."""

import json
import shutil

import pytest
from support.harness import ROOT, needs
from support.loading import CALLS, ok, run_calls
from support.packages import read_archive

RELEASES = sorted(path for path in (ROOT / "tests/fixtures").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "old")


def test_the_package_verifies_and_is_understood(cupack, old):
    (archive,) = old.glob("release/*.tar.zst")
    trust = ("--pubkey", old / "fixture.pub")
    found = cupack.json("verify", archive, *trust)
    assert (found["name"], found["abi"], found["absent_parts"]) == ("fixture", 2, [])
    modules = cupack.json("inspect", archive)["modules"]
    for image in modules["scale"]["images"]:
        (kernel,) = image["kernels"]
        assert kernel["parameters"] == [{"offset": 0, "size": 8}, {"offset": 8, "size": 4}]
    assert modules["tuning"]["library"]["exports"] == ["block_size"]
    assert (
        "compute_80" in cupack("check", archive, *trust, "--gpu", "9.0", "--driver", "13.0").stdout
    )


def test_the_lock_still_holds(cupack, old, sync):
    cupack("lock", old / "consumer", "--check")
    synced = sync(old / "consumer", "--json", "--allow-foreign-host")
    (installed,) = json.loads(synced.stdout)["packages"]
    assert installed["parts"] == ["common", "dev", "host", "sm_80"]


def test_libcupack_opens_it(old, sync, tmp_path):
    sync(old / "consumer", "--allow-foreign-host")
    key = ("set", "key", (old / "fixture.pub").read_text())
    opened, image = run_calls(CALLS, tmp_path, [key, "open ./prefix", "image scale 86 13000"])
    assert (ok(opened)["abi"], ok(image)["target"]) == (2, "sm_80")


@needs("zstd")
def test_the_key_gives_the_same_signature(cupack, old, tmp_path):
    (archive,) = old.glob("release/*.tar.zst")
    cupack("pack", archive, "-o", "again", "--key", old / "fixture.key", "--sbom")
    before, after = (read_archive(path) for path in (archive, tmp_path / "again" / archive.name))
    assert [(i.name, data) for i, data in before] == [(i.name, data) for i, data in after]


@needs("nvcc")
def test_the_recipe_builds(warm_cupack, old):
    warm_cupack("build", old / "source", "-o", "tree")
    assert warm_cupack.json("verify", "tree", "--allow-unsigned")["targets"] == [
        "sm_80",
        "compute_80",
    ]
