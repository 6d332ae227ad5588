"""install and uninstall."""

import base64
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.faults import fault
from support.harness import PROGRAM, needs, run, snapshot, write
from support.packages import Package, archive_of, flip, listing, release, unsigned_files

SIGNATURE = "share/cupack/demo/manifest.json.minisig"


def parts(result):
    return json.loads(result.stdout)["packages"][0]["parts"]


def test_install_writes_the_tree_and_uninstall_removes_just_that(cupack, key, install, prefix):
    mine = {"include/demo/mine.h": b"mine", "lib/libmine.a": b"mine"}
    write(prefix, mine)
    package = Package(libraries={"gemm": ["gemm"]})
    install(archive_of(release(cupack, package, key)), umask=0o077)
    assert unsigned_files(prefix) == {**package.contents(), **mine}
    modes = {path.stat().st_mode & 0o777 for path in (prefix / "share").rglob("*")}
    assert modes == {0o644, 0o755}
    cupack("verify", prefix, "--pubkey", key.public)
    assert cupack.json("uninstall", "demo", "--prefix", prefix)["version"] == "1.0.0"
    assert snapshot(prefix) == mine
    assert not (prefix / "share/cupack").exists()
    assert "not installed" in cupack("uninstall", "demo", "--prefix", prefix, code=1).stderr
    assert "not installed" in cupack("uninstall", "../x", "--prefix", prefix, code=1).stderr


def test_destdir_goes_in_front(cupack, key, install, prefix, tmp_path):
    env = {"DESTDIR": "stage"}
    install(release(cupack, Package(), key), env=env)
    staged = tmp_path / "stage" / prefix.relative_to("/")
    assert unsigned_files(staged) == Package().contents()
    cupack("uninstall", "demo", "--prefix", prefix, env=env)
    assert snapshot(staged) == {} and not prefix.exists()


def test_an_upgrade_removes_the_old_files_and_keeps_equal_ones(cupack, key, install, prefix):
    same = {"include/demo/api.h": ("dev", b"same")}
    old = Package(modules={"gone": ["sm_75"]}, libraries={"old": []}, extra=same)
    new = Package(version="1.1.0", extra=same)
    install(release(cupack, old, key))
    inode = (prefix / "include/demo/api.h").stat().st_ino
    assert "in place of 1.0.0" in install(release(cupack, new, key)).stdout
    assert unsigned_files(prefix) == new.contents()
    assert not (prefix / "share/cupack/demo/sm_75").exists()
    assert (prefix / "include/demo/api.h").stat().st_ino == inode
    assert "already installed" in install("dist/demo-1.1.0.tar.zst").stdout


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("1.9", "1.10"),
        ("1.0.0-rc.2", "1.0.0-rc.10"),
        ("1.0rc1", "1.0"),
        ("1.0~beta", "1.0.0"),
        ("1.0", "1.0+2"),
        ("1.0", "1.0.post1"),
        ("v2", "10"),
        ("99999999999999999999998", "99999999999999999999999"),
    ],
)
def test_a_downgrade_needs_a_flag(cupack, key, install, older, newer):
    first, second = (release(cupack, Package(version=v), key) for v in (older, newer))
    install(first)
    install(second)
    assert "--allow-downgrade" in install(first, code=1).stderr
    install(first, "--allow-downgrade")


def test_a_changed_signer_needs_a_flag(cupack, key, other_key, install, prefix):
    install(release(cupack, Package(version="0.9"), None), "--allow-unsigned")
    install(release(cupack, Package(), key))
    before = snapshot(prefix)
    resigned = release(cupack, Package(), other_key, output="resigned")
    unsigned = release(cupack, Package(version="2"), None)
    for trust in ([resigned, "--pubkey", other_key.public], [unsigned, "--allow-unsigned"]):
        assert "--allow-signer-change" in install(*trust, code=1).stderr
    assert snapshot(prefix) == before
    install(unsigned, "--allow-unsigned", "--allow-signer-change")
    assert not (prefix / SIGNATURE).exists()


def test_a_copied_key_id_is_still_another_signer(cupack, key, other_key, install):
    key_id = base64.b64decode(key.text)[2:10]
    for path, at in ((other_key.public, 2), (other_key.secret, 54)):
        data = base64.b64decode(path.read_text().splitlines()[1])
        path.write_bytes(base64.b64encode(data[:at] + key_id + data[at + 8 :]))
    install(release(cupack, Package(), key))
    upgrade = release(cupack, Package(version="2"), other_key)
    assert "--allow-signer-change" in install(upgrade, "--pubkey", other_key.public, code=1).stderr


@pytest.mark.parametrize("path", ["include/demo/config.h", "share/pkgconfig/demo.pc", "include"])
def test_a_strangers_file_is_never_overwritten(cupack, key, install, prefix, path):
    write(prefix, {path: "mine"})
    before = listing(prefix)
    assert "cannot install demo" in install(release(cupack, Package(), key), code=1).stderr
    assert listing(prefix) == before and snapshot(prefix) == {path: b"mine"}


def test_a_part_that_was_left_out_owns_nothing(cupack, key, install, prefix):
    write(prefix, {"lib/libgemm.a": "mine"})
    index = release(cupack, Package(libraries={"gemm": []}), key)
    install(index, "--parts", "sm_80")
    assert "belongs to no package" in install(index, code=1).stderr
    cupack("uninstall", "demo", "--prefix", prefix)
    assert snapshot(prefix) == {"lib/libgemm.a": b"mine"}


def test_two_packages_cannot_share_a_file(cupack, key, install, prefix):
    a, b = (release(cupack, Package(name=name, libraries={"gemm": []}), key) for name in "ab")
    assert "both a and b" in install(a, b, code=1).stderr
    assert not prefix.exists()
    install(a)
    assert "belongs to a" in install(b, code=1).stderr
    install(b, release(cupack, Package(name="a", version="2"), key))
    assert "several packages: a, b" in cupack("verify", prefix, "--allow-unsigned", code=2).stderr
    cupack("verify", prefix / "share/cupack/b", "--pubkey", key.public)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--targets", "8.9"], ["common", "dev", "sm_80"]),
        (["--targets", "90"], ["common", "dev", "sm_90", "sm_90a"]),
        (["--targets", "120"], ["common", "dev", "compute_80"]),
        (["--parts", "common"], ["common"]),
        (["--parts", "sm_90", "--targets", "80"], ["common", "sm_80", "sm_90"]),
    ],
)
def test_only_the_parts_needed(cupack, key, install, prefix, options, expected):
    package = Package(modules={"copy": ["sm_80", "sm_90", "compute_80"], "hopper": ["sm_90a"]})
    assert parts(install(release(cupack, package, key), *options, "--json")) == expected
    assert cupack.json("verify", prefix, "--pubkey", key.public)["parts"] == expected


def test_native_means_the_gpus_present(cupack, key, install, tmp_path):
    index = release(cupack, Package(), key)
    smi = "#!/bin/sh\necho '0, NVIDIA L4, 8.9, 580.1, 23034 MiB'\n"
    env = {"PATH": write(tmp_path / "bin", {"nvidia-smi": smi})}
    assert parts(install(index, "--targets", "native", "--json", env=env))[2:] == ["sm_80"]


def test_split_archives_install_together_or_one_after_another(cupack, key, install, prefix):
    release(cupack, Package(), key, "--split")
    common, ptx, hopper = (
        f"dist/demo-1.0.0-{p}.tar.zst" for p in ("common", "compute_80", "sm_90")
    )
    assert "also give demo-1.0.0-common" in install(hopper, code=1).stderr
    assert "no part 'docs'" in install(common, "--parts", "docs", code=1).stderr
    assert "nothing for sm_75" in install(common, ptx, "--targets", "75", code=1).stderr
    assert parts(install(common, ptx, "--targets", "90", "--json")) == ["common", "compute_80"]
    assert parts(install(hopper, "--json")) == ["common", "compute_80", "sm_90"]
    release(cupack, Package(salt="x"), key, "--split", output="other")
    assert "different builds" in install(common, "other/demo-1.0.0-dev.tar.zst", code=3).stderr


@pytest.mark.parametrize(
    ("host", "words"),
    [
        ({"arch": "vax"}, "are for vax"),
        ({"glibc": "2.999"}, "glibc 2.999"),
        ({"libc": "musl"}, "musl"),
    ],
)
def test_libraries_must_suit_this_host(cupack, key, install, prefix, host, words):
    index = release(cupack, Package(libraries={"gemm": []}, host=host), key)
    assert words in install(index, code=1).stderr
    assert not prefix.exists()
    install(index, "--parts", "sm_80")
    assert words in install(index, env={"DESTDIR": "stage"}).stderr
    install(index, "--allow-foreign-host")


def test_an_older_glibc_suits(cupack, key, install):
    install(release(cupack, Package(libraries={"gemm": []}, host={"glibc": "2.4"}), key))


def test_installing_again_repairs_any_file(cupack, key, install, prefix):
    index = release(cupack, Package(libraries={"gemm": []}), key)
    install(index)
    whole = snapshot(prefix)
    for path, data in whole.items():
        for harm in (flip, lambda p, data=data: p.write_bytes(data[:9]), lambda p: p.unlink()):
            harm(prefix / path)
            install(index)
            assert snapshot(prefix) == whole, path


def test_a_damaged_manifest_stops_removal(cupack, key, install, prefix):
    install(release(cupack, Package(), key))
    (prefix / "share/cupack/demo/manifest.json").write_text("{")
    before = snapshot(prefix)
    assert "repair" in cupack("uninstall", "demo", "--prefix", prefix, code=3).stderr
    install(release(cupack, Package(version="2"), key), code=3)
    assert snapshot(prefix) == before


def test_a_linked_folder_in_the_prefix_is_kept(cupack, key, install, prefix, tmp_path):
    write(tmp_path, {"elsewhere/deep/x": "", "prefix/y": ""})
    (prefix / "lib").symlink_to(tmp_path / "elsewhere/deep")
    for version in "12":
        install(release(cupack, Package(version=version, libraries={"gemm": []}), key))
    assert (prefix / "lib").is_symlink()
    shutil.move(prefix, tmp_path / "moved here")
    cupack("verify", "moved here", "--pubkey", key.public)


@needs("cc")
@pytest.mark.parametrize("nfs", [0, 1])
def test_installs_at_once_take_turns(cupack, key, prefix, nfs):
    packages = [Package(name=f"p{i}") for i in range(8)]
    indexes = [release(cupack, package, key) for package in packages]
    running = [
        cupack.start("install", i, "--prefix", prefix, "--pubkey", key.public, env=fault(nfs=nfs))
        for i in indexes
    ]
    assert [process.communicate()[1] for process in running] == [""] * 8
    assert unsigned_files(prefix) == {p: d for k in packages for p, d in k.contents().items()}


def test_a_reader_during_upgrades_sees_no_tampering(cupack, key, install, prefix):
    versions = [release(cupack, Package(version=v, salt=v), key) for v in "12"]
    install(versions[0])
    with ThreadPoolExecutor() as pool:
        upgrades = pool.submit(lambda: [install(v, "--allow-downgrade") for v in versions * 8])
        while not upgrades.done():
            assert len(cupack.json("verify", prefix, "--pubkey", key.public)["parts"]) == 5
    upgrades.result()


@needs("setpriv")
def test_a_folder_that_cannot_be_written_blocks_only_its_package(cupack, prefix, tmp_path):
    # Without these capabilities, root too is held to permissions.
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/pkgconfig").mkdir(mode=0)
    for package, code in ((Package("a", libraries={"a": []}), 1), (Package("b"), 0)):
        tree = package.write(tmp_path / package.name)
        run(*drop, PROGRAM, "install", tree, "--prefix", prefix, "--allow-unsigned", code=code)
    (prefix / "lib/pkgconfig").rmdir()
    assert snapshot(prefix) == Package("b").contents()
