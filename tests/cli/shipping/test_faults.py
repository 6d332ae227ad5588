"""Kills, full disks and damaged bytes leave the old state or the new, and the next run works."""

import random
import shutil

import pytest
from support import servers
from support.faults import KILLED, calls, fault, points, visible
from support.harness import needs, snapshot
from support.packages import Package, archive_of, flip, listing, release, zstd

pytestmark = needs("cc")
REASONS = {"full_at": "No space left", "fail_at": "Input/output error"}


@pytest.fixture
def tmp_path(memory_path):
    return memory_path


def old_and_new(name):
    """Of their headers, a file becomes a folder and a folder a file."""
    old_headers, new_headers = (
        {f"include/{name}/{path}": ("dev", path.encode()) for path in paths}
        for paths in (("x", "y/a.h"), ("x/a.h", "y"))
    )
    modules = {"copy": ["sm_75", "sm_80"]}
    return (
        Package(name, modules=modules, libraries={f"{name}0": [], name: []}, extra=old_headers),
        Package(name, "2.0.0", libraries={name: [], f"{name}2": []}, extra=new_headers),
    )


class Change:
    """A command that takes a folder from one state to another, to be run again and again."""

    def __init__(self, cupack, folder, *command, reset=()):
        self.cupack, self.folder, self.command, self.scratch = cupack, folder, command, reset
        self.pristine = shutil.copytree(folder, cupack.folder / "pristine")
        self.old = snapshot(folder)
        self.calls = calls(cupack, *command)
        self.new, self.tidy = snapshot(folder), listing(folder)

    def reset(self):
        for folder in (self.folder, *self.scratch):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.pristine, self.folder)

    def survives(self, count, kind, **settings):
        """Returns the states that the faults left: True for the new one."""
        states = set()
        for point in points(len(self.calls), count):
            self.reset()
            result = self.cupack(*self.command, env=fault(**{kind: point}, **settings), code=None)
            assert result.returncode in ((0, KILLED) if kind == "kill_at" else (0, 1)), point
            assert result.returncode != 1 or REASONS[kind] in result.stderr, result.stderr
            state = visible(self.folder)
            assert state == self.new or (state == self.old and result.returncode != 0), point
            assert state == self.old or result.returncode != 1, point
            states.add(state == self.new)
            self.cupack(*self.command, code=None if self.command[0] == "uninstall" else 0)
            assert (snapshot(self.folder), listing(self.folder)) == (self.new, self.tidy), point
        return states


@pytest.fixture
def upgrade(cupack, key, install, prefix):
    old, new = zip(*(old_and_new(name) for name in "ab"), strict=True)
    install(*(release(cupack, package, key) for package in old))
    indexes = [release(cupack, package, key) for package in new]
    return Change(cupack, prefix, "install", *indexes, "--prefix", prefix, "--pubkey", key.public)


def test_install_killed(upgrade):
    assert len(upgrade.calls) > 200
    assert upgrade.survives(200, "kill_at") == {False, True}


def test_install_on_a_full_disk(upgrade):
    assert upgrade.survives(40, "full_at") == {False, True}


def test_install_on_nfs_with_a_write_error(upgrade):
    assert upgrade.survives(30, "fail_at", nfs=1) == {False, True}


def test_uninstall_killed(cupack, key, install, prefix):
    install(*(release(cupack, Package(name), key) for name in "ab"))
    change = Change(cupack, prefix, "uninstall", "a", "--prefix", prefix)
    assert change.survives(25, "kill_at") == {False, True}


@pytest.mark.parametrize(("kind", "count"), [("kill_at", 200), ("full_at", 25)])
def test_sync_harmed(cupack, key, uses, install, prefix, tmp_path, kind, count):
    for name in "ab":
        old, new = old_and_new(name)
        install(release(cupack, old, key))
        release(cupack, new, key, "--split")
    with servers.nginx(tmp_path / "nginx", auth=False) as server:
        cupack("publish", "dist", server.root)
        uses(**{name: {"version": "2.0.0", "from": server.url, "targets": ["80"]} for name in "ab"})
        cupack("lock", "--from", "dist")
        change = Change(cupack, prefix, "sync", "--prefix", prefix, reset=[cupack.cache])
        assert len(change.calls) > 200
        assert change.survives(count, kind) == {False, True}


def test_a_sync_with_nothing_to_do_needs_no_room(cupack, key, uses, sync, prefix):
    release(cupack, Package(libraries={"gemm": []}), key)
    uses(demo={})
    cupack("lock")
    sync()
    (prefix / "share/cupack/demo/.cupack-installed").unlink()  # As cupack 1.0 left it.
    before = listing(prefix)
    sync(env=fault(full_at=1))
    cupack("uninstall", "demo", "--prefix", prefix, env=fault(full_at=1), code=1)
    assert listing(prefix) == before


def test_a_last_sync_that_fails_is_only_a_warning(cupack, key, uses, tmp_path):
    release(cupack, Package(), key)
    uses(demo={"from": "site"})
    for command, made in [
        (("publish", "dist", "site"), "site/*"),
        (("lock",), "cupack.lock"),
        (("keygen", "new"), "new.*"),
    ]:
        for _ in range(2):  # The first run also makes folders and fills the cache.
            log = [call for call, _ in calls(cupack, *command)]
            whole = set(tmp_path.glob(made))
            for path in whole:
                path.unlink()
        last = len(log) - log[::-1].index("fsync")
        assert "may not outlast a power cut" in cupack(*command, env=fault(fail_at=last)).stderr
        assert set(tmp_path.glob(made)) == whole
    assert not cupack.json("publish", "dist", "site")["releases"][0]["changed"]


def test_a_killed_install_verifies_and_another_command_tidies_up(cupack, key, upgrade):
    commit = upgrade.calls.index(("rename", f"{upgrade.folder}/.cupack-transaction/current")) + 1
    for point, version in ((commit, "1.0.0"), (commit + 1, "2.0.0"), (commit + 20, "2.0.0")):
        upgrade.reset()
        cupack(*upgrade.command, env=fault(kill_at=point), code=KILLED)
        found = cupack.json("verify", "prefix/share/cupack/b", "--pubkey", key.public)
        assert found["version"] == version and "host" in found["parts"]
        cupack("uninstall", "a", "--prefix", upgrade.folder)
        left = [path for path, link in listing(upgrade.folder) if link or ".cupack-" in path]
        assert left == ["share/cupack/b/.cupack-installed"]


def test_a_prefix_that_spans_file_systems(cupack, key, install, prefix, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("lib")
    prefix.mkdir()
    if elsewhere.stat().st_dev == prefix.stat().st_dev:
        pytest.skip("needs two file systems")
    (prefix / "lib").symlink_to(elsewhere)
    for package in old_and_new("a"):
        install(release(cupack, package, key))
        assert "host" in cupack.json("verify", prefix, "--pubkey", key.public)["parts"]
    names = ["liba.a", "liba2.a", "pkgconfig", "pkgconfig/a.pc"]
    assert listing(elsewhere) == [(name, False) for name in names]


def test_a_file_system_without_links(cupack, upgrade):
    deny = "symlink hardlink"
    upgrade.reset()
    for point in points(len(calls(cupack, *upgrade.command, deny=deny)), 15):
        upgrade.reset()
        cupack(*upgrade.command, env=fault(kill_at=point, deny=deny), code=KILLED)
        cupack(*upgrade.command, env=fault(deny=deny))
        assert (snapshot(upgrade.folder), listing(upgrade.folder)) == (upgrade.new, upgrade.tidy)


def test_an_install_is_on_the_disk_before_it_counts(upgrade):
    log, work = upgrade.calls, f"{upgrade.folder}/.cupack-transaction"
    commit = log.index(("rename", f"{work}/current"))
    assert {("fsync", f"{work}/new/{path}") for path in upgrade.new} <= set(log[:commit])
    assert log[commit + 1] == ("fsync", work)
    renames = [path for call, path in log[commit:] if call == "rename"]
    assert [path.rsplit("/", 1)[1] for path in renames[-2:]] == ["manifest.json"] * 2
    last = log.index(("rename", renames[-1]), commit)
    folders = {("fsync", str((upgrade.folder / path).parent)) for path in upgrade.new}
    assert folders <= set(log[last : log.index(("remove", f"{work}/current"))])


def test_keys_and_archives_are_on_the_disk_before_they_count(cupack, tmp_path):
    pack = ("pack", Package().write(tmp_path / "tree"), "-o", tmp_path / "dist", "--key", "k.key")
    for command, folder in ((("keygen", tmp_path / "k"), tmp_path), (pack, tmp_path / "dist")):
        log = calls(cupack, *command)
        named = [
            i
            for i, (call, path) in enumerate(log)
            if call in ("rename", "hardlink") and ".cupack-" not in path
        ]
        written = {path for call, path in log if call == "write"}
        assert written and written <= {path for call, path in log[: named[0]] if call == "fsync"}
        assert ("fsync", str(folder)) in log[named[-1] :]


def test_a_cut_or_flipped_archive_installs_nothing_wrong(cupack, key, install, prefix):
    archive = archive_of(release(cupack, Package(), key))
    whole = archive.read_bytes()
    size = len(whole)
    install(archive)
    right = snapshot(prefix)
    shutil.rmtree(prefix)
    for at in {0, 4, 5, 6, size - 5, size - 1, *random.Random(1).sample(range(size), 40)}:
        archive.write_bytes(whole[:at])
        install(archive, code=3)
        archive.write_bytes(whole)
        flip(archive, at)
        code = install(archive, code=None).returncode
        if code == 0:
            # A few bits of a zstd frame, such as the window's size, do not change what it holds.
            assert zstd(archive.read_bytes(), "-d") == zstd(whole, "-d")
            assert snapshot(prefix) == right
            shutil.rmtree(prefix)
        else:
            assert code == 3 and not prefix.exists()
    archive.write_bytes(whole + b"tail")
    install(archive, code=3)
    assert not prefix.exists()


@pytest.mark.parametrize("name", ["cupack.lock", "dist/demo-1.0.0.index.json"])
def test_a_cut_or_flipped_listing_installs_nothing_wrong(cupack, key, uses, sync, prefix, name):
    release(cupack, Package(), key)
    uses(demo={})
    cupack("lock")
    sync()
    right, path = snapshot(prefix), cupack.folder / name
    whole = path.read_bytes()
    for at in random.Random(1).sample(range(len(whole) - 1), 30):
        shutil.rmtree(prefix, ignore_errors=True)
        path.write_bytes(whole[:at])
        assert sync(code=None).returncode in (2, 3)
        path.write_bytes(whole)
        flip(path, at)
        code = sync(code=None).returncode
        assert snapshot(prefix) == right if code == 0 else code in (1, 2, 3) and not prefix.exists()
