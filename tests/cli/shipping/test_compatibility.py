"""What earlier releases wrote stays readable."""

import json
import shutil

import pytest
from support.harness import ROOT, needs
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
    assert "scale" in cupack("inspect", archive).stdout
    assert (
        "compute_80" in cupack("check", archive, *trust, "--gpu", "9.0", "--driver", "13.0").stdout
    )


def test_the_lock_still_holds(cupack, old, sync):
    cupack("lock", old / "consumer", "--check")
    (installed,) = json.loads(sync(old / "consumer", "--json").stdout)["packages"]
    assert installed["parts"] == ["common", "dev", "sm_80"]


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
