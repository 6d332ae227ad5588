"""lock and sync, from folders."""

import json
import shutil
from pathlib import Path

import pytest
from support.harness import snapshot, write
from support.packages import (
    Package,
    archive_of,
    dump,
    flip,
    listing,
    release,
    sha256,
    unsigned_files,
    write_uses,
)


def inventory(result):
    return {package["name"]: package for package in json.loads(result.stdout)["packages"]}


def test_the_lock_pins_digest_and_signer_and_is_stable(cupack, key, uses, tmp_path):
    builds = [Package(variant=variant) for variant in ("cu12", "cu13")]
    for build in builds:
        release(cupack, build, key)
    uses(demo={"variants": ["cu13", "cu12"]})
    assert "missing" in cupack("lock", "--check", code=1).stderr
    cupack("lock")
    lock = tmp_path / "cupack.lock"
    pins = [
        {"variant": b.variant, "manifest_sha256": sha256(dump(b.manifest())), "signer": key.text}
        for b in builds
    ]
    packages = {"demo": {"version": "1.0.0", "builds": pins}}
    assert lock.read_bytes() == dump({"schema": 1, "requires": [], "packages": packages})

    shutil.move(tmp_path / "dist", tmp_path / "mirror")
    uses(demo={"variants": ["cu12", "cu13"], "from": (tmp_path / "mirror").as_uri()})
    assert not cupack.json("lock", tmp_path / "cupack.toml", "--check", cwd="/")["changed"]


def test_sync_installs_only_what_is_needed(cupack, key, uses, sync, prefix, tmp_path):
    release(cupack, Package(), key, "--split")
    release(cupack, Package(name="gemm", libraries={"gemm": ["gemm_run"]}), key)
    uses(demo={"targets": ["8.6"]}, gemm={"exports": ["gemm_run"], "modules": ["copy"], "abi": 1})
    cupack("lock")
    (tmp_path / "dist/demo-1.0.0-compute_80.tar.zst").unlink()
    found = inventory(sync("--json"))
    assert found["demo"]["parts"] == ["common", "dev", "sm_80"]
    image = found["demo"]["modules"]["copy"]["images"]["sm_80"]
    assert Path(image) == prefix / "share/cupack/demo/sm_80/copy.fatbin"
    assert Path(found["gemm"]["modules"]["gemm"]["library"]["path"]).is_file()

    result = sync("--json", "--targets", "90")
    assert "nothing for sm_90 in 1 module: gemm" in result.stderr
    found = inventory(result)
    assert found["demo"]["parts"] == ["common", "dev", "sm_90"]
    assert not Path(image).exists()
    cupack("verify", found["demo"]["path"], "--pubkey", key.public)


def test_sync_mends_damage_and_otherwise_needs_no_source(cupack, key, uses, sync, prefix, tmp_path):
    release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    sync()
    whole = snapshot(prefix)
    for path in whole:
        flip(prefix / path)
        assert inventory(sync("--json"))["demo"]["changed"]
        assert snapshot(prefix) == whole
    shutil.move(tmp_path / "dist", tmp_path / "carried")
    assert not inventory(sync("--json"))["demo"]["changed"]
    shutil.rmtree(prefix)
    assert "not published there" in sync(code=1).stderr
    sync("--from", "carried", "--offline")
    assert snapshot(prefix) == whole


def test_the_lock_decides_version_and_signer(cupack, key, other_key, uses, sync, install, prefix):
    install(release(cupack, Package(version="2"), other_key), "--pubkey", other_key.public)
    install(release(cupack, Package(name="stray"), key))
    release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    assert inventory(sync("--json"))["demo"]["previous_version"] == "2"
    assert (prefix / "share/cupack/stray").exists()
    assert json.loads(sync("--prune", "--json").stdout)["removed"] == ["stray"]
    assert unsigned_files(prefix) == Package().contents()


def test_variants_are_chosen_by_name(cupack, key, uses, sync):
    # Unlike variants are never installed together, so they may share a symbol.
    builds = {("a", "cu12"): "x", ("a", "cu13"): "y", ("b", "cu12"): "y", ("b", "cu13"): "x"}
    for (name, variant), symbol in {**builds, ("c", None): "z"}.items():
        release(cupack, Package(name=name, variant=variant, libraries={name: [symbol]}), key)
    uses(a={"variants": ["cu12", "cu13"]}, b={"variants": ["cu12", "cu13"]}, c={})
    cupack("lock")
    assert "one of cu12, cu13" in sync(code=2).stderr
    sync("--variant", "cu11", code=2)
    chosen = inventory(sync("--variant", "cu13", "--json"))
    assert [package["variant"] for package in chosen.values()] == ["cu13", "cu13", None]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"abi": 2}, "has abi 1, not 2"),
        ({"modules": ["gemm"]}, "has no module 'gemm'"),
        ({"exports": ["run"]}, "does not export 'run'"),
        ({"targets": ["75"]}, "nothing that runs on sm_75"),
        (
            {"targets": ["120"], "modules": ["hopper"]},
            "the module hopper of demo-1.0.0 has nothing",
        ),
    ],
)
def test_both_commands_check_the_set(cupack, key, uses, sync, prefix, tmp_path, asked, words):
    release(cupack, Package(modules={"copy": ["compute_80"], "hopper": ["sm_90a"]}), key)
    uses(demo={"targets": ["89", "90", "120"]})
    cupack("lock")
    before = (tmp_path / "cupack.lock").read_bytes()
    uses(demo=asked)
    assert words in cupack("lock", code=1).stderr
    assert words in sync(code=1).stderr
    assert (tmp_path / "cupack.lock").read_bytes() == before and not prefix.exists()


def test_nothing_is_defined_twice(cupack, key, uses):
    release(cupack, Package(name="a", libraries={"gemm": [], "a": ["run", "_end"]}), key)
    release(cupack, Package(name="b", libraries={"gemm": [], "b": ["run", "_end"]}), key)
    uses(a={}, b={})
    shown = cupack("lock", code=1).stderr
    assert "both a-1.0.0 and b-1.0.0 define the library 'libgemm'" in shown
    assert "define the symbol 'run'" in shown and "_end" not in shown


def test_other_contents_under_a_pinned_version(cupack, key, uses, sync, prefix):
    release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    release(cupack, Package(salt="rebuilt"), key)
    assert "other contents" in sync(code=3).stderr
    assert "--update demo" in cupack("lock", code=3).stderr
    assert "did you mean 'demo'" in cupack("lock", "--update", "dem", code=2).stderr
    cupack("lock", "--update", "demo")
    sync()
    assert unsigned_files(prefix) == Package(salt="rebuilt").contents()


def test_an_index_that_lies_gains_nothing(cupack, key, uses, sync, prefix):
    index = release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    listed = json.loads(index.read_text())
    for impostor in (Package(salt="x"), Package(version="0.9"), Package(name="other")):
        other = release(cupack, impostor, key, output="other")
        data = archive_of(other).read_bytes()
        archive_of(index).write_bytes(data)
        listed["archives"][0].update(size=len(data), sha256=sha256(data))
        index.write_bytes(dump(listed))
        sync(code=3)
        cupack("lock", "--update", "demo", code=3)
        shutil.copy(other, index)
        sync(code=3)
    assert not prefix.exists()


def test_the_signer_is_pinned(cupack, key, other_key, uses, sync, tmp_path):
    release(cupack, Package(), key)
    uses(demo={"keys": [key.text, other_key.text]})
    cupack("lock")
    release(cupack, Package(), other_key)
    assert "not trusted" in sync(code=3).stderr
    assert "now signed by" in cupack("lock", code=3).stderr
    uses(demo={"keys": [other_key.text]})
    assert "not among the recipe's keys" in sync(code=3).stderr
    cupack("lock")
    sync()


def test_unsigned_packages_need_the_flag_each_time(cupack, key, uses, sync, tmp_path):
    release(cupack, Package(), None)
    uses(demo={})
    assert "not signed" in cupack("lock", "--allow-unsigned", code=3).stderr
    write_uses(tmp_path, None, demo={})
    assert "lists no keys" in cupack("lock", code=2).stderr
    cupack("lock", "--allow-unsigned")
    sync(code=2)
    sync("--allow-unsigned")


def test_sync_is_all_or_nothing(cupack, key, uses, sync, prefix, tmp_path):
    for version in ("1.0.0", "2.0.0"):
        for name in "ab":
            release(cupack, Package(name=name, version=version), key, "--split")
    uses(a={}, b={})
    cupack("lock")
    sync()
    uses(a={"version": "2.0.0"}, b={"version": "2.0.0"})
    cupack("lock")
    before = listing(prefix), snapshot(prefix)
    flip(tmp_path / "dist/b-2.0.0-sm_90.tar.zst")
    assert "b-2.0.0-sm_90.tar.zst is not the archive" in sync(code=3).stderr
    assert (listing(prefix), snapshot(prefix)) == before


def test_sync_checks_the_host(cupack, key, uses, sync):
    release(cupack, Package(libraries={"gemm": []}, host={"arch": "vax"}), key)
    uses(demo={})
    cupack("lock")
    assert "are for vax" in sync(code=1).stderr
    sync("--allow-foreign-host")


def test_a_missing_or_stale_lock_is_explained(cupack, key, uses, sync):
    assert "no cupack.toml" in sync(code=2).stderr
    for name in ("demo", "more"):
        release(cupack, Package(name=name), key)
    uses(demo={}, more={})
    assert "run 'cupack lock'" in sync(code=1).stderr
    cupack("lock")
    for tables in ({"demo": {}}, {"demo": {"version": "2"}}, {"demo": {"variants": ["x"]}}):
        uses(**tables)
        assert "out of date" in sync(code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lock_as_people_save_it(cupack, key, uses, sync, tmp_path, encoding):
    release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    lock = tmp_path / "cupack.lock"
    text = json.dumps({**json.loads(lock.read_text()), "from_the_future": 1}, indent="\t")
    saved = text.replace("\n", "\r\n").encode(encoding)
    lock.write_bytes(saved)
    sync()
    cupack("lock")
    assert lock.read_bytes() == saved


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}", "merge conflict"),
        ('{"schema": 1, "packa', "version control"),
        ("", "version control"),
        ('{"schema": 2}', "upgrade cupack"),
    ],
)
def test_a_broken_lock_is_named_and_kept(cupack, uses, sync, tmp_path, text, words):
    uses(demo={})
    write(tmp_path, {"cupack.lock": text})
    assert words in sync(code=2).stderr and words in cupack("lock", code=2).stderr
    assert (tmp_path / "cupack.lock").read_text() == text


def test_another_signer_than_the_pinned_one_points_to_lock(cupack, key, other_key, uses, sync):
    release(cupack, Package(), key)
    uses(demo={"keys": [key.text, other_key.text]})
    cupack("lock")
    release(cupack, Package(), other_key)
    assert "cupack lock --update demo" in sync(code=3).stderr
    cupack("lock", "--update", "demo")
    sync()
