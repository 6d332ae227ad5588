"""pack, merge, lock and publish under seeded kills, full disks and write errors.

Each fault must leave the old state or the new, and the next run must succeed unaided and leave
nothing behind. CUPACK_TEST_FAULTS is the number of faults for each of the seven tests.
"""

import json
import os
import random
import shutil
from collections import Counter

import pytest
from support import servers
from support.faults import KILLED, calls, fault, visible
from support.harness import needs, snapshot, write
from support.packages import Package, listing, release

pytestmark = needs("cc")
FAULTS = int(os.environ.get("CUPACK_TEST_FAULTS", "18"))
KINDS = ("kill_at", "full_at", "fail_at")


@pytest.fixture
def tmp_path(memory_path):
    return memory_path


@pytest.fixture(autouse=True)
def scratch(cupack, tmp_path):
    cupack.env["TMPDIR"] = tmp_path / "scratch"
    return write(tmp_path, {"scratch/theirs": ""}) / "scratch"


def harm(cupack, command, reset, state, check_finished, remote=False):
    """reset() brings back the old state, state() is what a reader finds, and check_finished()
    judges what the second run left. Only a `remote` change may be made without the command
    learning of it."""
    reset()
    old = state()
    total = len(calls(cupack, *command))
    new = state()
    assert old != new
    dice = random.Random(1)
    outcomes = Counter()
    for number in range(FAULTS):
        harmed = {KINDS[number % 3]: dice.randint(1, total), "nfs": dice.randrange(2)}
        reset()
        env = {**fault(**harmed), "CUPACK_HTTP_RETRIES": 0}
        result = cupack(*command, env=env, code=None)
        found = state()
        assert result.returncode in (0, KILLED if "kill_at" in harmed else 1), (harmed, result)
        assert found == new or (found == old and result.returncode != 0), (harmed, result)
        assert result.returncode != 1 or "cupack: error: " in result.stderr, (harmed, result)
        assert remote or result.returncode != 1 or found == old, (harmed, result)
        outcomes[result.returncode, "new" if found == new else "old"] += 1
        cupack(*command)
        assert state() == new, harmed
        check_finished()
    print(f"{command[0]}: {total} calls; (exit code, state): {dict(outcomes)}")
    assert {code for code, _ in outcomes} >= {KILLED, 1}


def harm_folder(cupack, folder, *command, state=visible, remote=False):
    pristine = shutil.copytree(folder, cupack.folder / "pristine")
    cupack(*command)
    tidy = snapshot(folder), listing(folder)

    def reset():
        shutil.rmtree(folder)
        shutil.copytree(pristine, folder)

    def check_finished():
        assert (snapshot(folder), listing(folder)) == tidy

    harm(cupack, command, reset, lambda: state(folder), check_finished, remote)


def test_pack_that_signs_in_place(cupack, key, scratch):
    index = release(cupack, Package(), None, "--split")
    options = ("--split", "--sbom", "--key", key.secret)
    harm_folder(cupack, index.parent, "pack", index, "-o", index.parent, *options)
    cupack("cache", "gc")
    assert listing(scratch) == [("theirs", False)]


@pytest.mark.parametrize("others", [{}, {"tree/theirs": "", "tree/include/theirs.h": ""}])
def test_merge(cupack, tmp_path, others):
    for target in ("sm_75", "sm_80", "sm_90"):
        Package(modules={"copy": [target]}).write(tmp_path / target)
    cupack("merge", "sm_75", "sm_80", "-o", "out/tree")
    folder = write(tmp_path / "out", others)
    harm_folder(cupack, folder, "merge", "sm_80", "sm_90", "-o", "out/tree")


def test_lock(cupack, key, uses, tmp_path):
    for version in ("1.0.0", "2"):
        release(cupack, Package(version=version), key, "--split")
    uses(demo={})
    cupack("lock")
    with servers.nginx(tmp_path / "nginx", auth=False) as server:
        cupack("publish", "dist", server.root)
        uses(demo={"version": "2", "from": server.url})
        app = write(tmp_path / "app", {"cache/theirs": ""})
        for name in ("cupack.toml", "cupack.lock"):
            shutil.move(tmp_path / name, app)

        def pins(folder):
            return (folder / "cupack.lock").read_bytes()

        harm_folder(cupack, app, "lock", app, "--cache-dir", app / "cache", state=pins)


def releases_in(folder):
    """The files that some index lists: nobody looks for any other."""
    files = visible(folder)
    found = {}
    for name in (name for name in files if name.endswith(".index.json")):
        index = json.loads(files[name])
        names = [name, *(asset["name"] for asset in index["archives"] + index["attachments"])]
        found |= {name: files[name] for name in names}
    return found


@pytest.fixture
def dist(cupack, key):
    package = Package(modules={"copy": ["sm_80"]})
    return release(cupack, package, key, "--split").parent


def test_publish_to_a_folder(cupack, key, dist, tmp_path):
    release(cupack, Package(version="0.9"), key, output="site")
    harm_folder(cupack, tmp_path / "site", "publish", dist, "site", state=releases_in)


def test_publish_to_a_web_server(cupack, dist, tmp_path):
    with servers.nginx(tmp_path / "nginx", auth=False, webdav=True) as server:
        command = ("publish", dist, server.url)
        harm_folder(cupack, server.root, *command, state=releases_in, remote=True)


def test_publish_to_a_registry(cupack, key, dist, tmp_path):
    with servers.registry(tmp_path / "registry", auth="{}") as server:

        def reset():
            shutil.rmtree(server.root / "docker", ignore_errors=True)

        def state():
            shutil.rmtree(cupack.cache, ignore_errors=True)
            address = f"oci://{server.host}/demo:1.0.0"
            found = cupack("verify", address, "--pubkey", key.public, code=None)
            assert found.returncode == 0 or "no release is published" in found.stderr, found.stderr
            return found.stdout

        command = ("publish", dist, f"oci://{server.host}")
        harm(cupack, command, reset, state, lambda: None, remote=True)
