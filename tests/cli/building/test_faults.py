"""Kills, full disks and damaged files: the old tree or the new, and the next run works."""

import hashlib
import random
import shutil

import pytest
from support.building import KERNEL, build, project, toolkit
from support.faults import KILLED, calls, fault, points
from support.harness import PROGRAM, needs, run, snapshot, write

pytestmark = needs("nvcc")
COMMAND = ("build", "src", "-o", "out", "-j1")


class Scene:
    """A tree of version 1 and a cache that lacks version 2's last step, to return to at will.

    Compiling at each of hundreds of points would take minutes, so only quick steps are left.
    """

    def __init__(self, cupack, folder):
        self.cupack, self.folder = cupack, folder
        cupack.env["TMPDIR"] = folder / "tmp"
        source = project(folder / "src", {"k.cu": KERNEL, "old.cu": KERNEL})
        build(cupack, out="old")
        (source / "old.cu").unlink()
        files = {"k.cu": KERNEL.replace("1", "2"), **{f"{i}.h": f"// {i}" for i in range(50)}}
        project(source, files, targets="[80, 86, 90]", package='headers = ["*.h"]')
        build(cupack, out="new")
        self.old, self.new = snapshot(folder / "old"), snapshot(folder / "new")
        for path in cupack.cache.glob("v1/steps/*/*"):
            if b".cubin" in path.read_bytes() or b"result.fatbin" in path.read_bytes():
                path.unlink()
        shutil.copytree(cupack.cache, folder / "saved")

    def reset(self):
        for saved, live in [("old", "out"), ("saved", "cache")]:
            shutil.rmtree(self.folder / live, ignore_errors=True)
            shutil.copytree(self.folder / saved, self.folder / live)

    def tree(self):
        return snapshot(self.folder / "out")

    def recovers(self):
        self.cupack(*COMMAND)
        traces = [*self.folder.glob(".cupack-stage-*/tree"), *self.folder.glob(".cupack-lock")]
        return self.tree() == self.new and not traces


@pytest.fixture
def scene(cupack, tmp_path):
    return Scene(cupack, tmp_path)


@pytest.mark.parametrize(("kind", "count"), [("kill_at", 200), ("full_at", 40)])
def test_build(scene, kind, count):
    scene.reset()
    total = len(calls(scene.cupack, *COMMAND))
    assert total >= count
    for point in points(total, count):
        scene.reset()
        result = scene.cupack(*COMMAND, env=fault(**{kind: point}), code=None)
        assert scene.tree() in (scene.old, scene.new), point
        if kind == "full_at":
            assert (result.returncode, scene.tree()) in [(0, scene.new), (1, scene.old)], point
            assert result.returncode == 0 or "No space left" in result.stderr, result.stderr
        assert scene.recovers(), point


def test_build_into_a_shared_folder(scene):
    scene.cupack(*COMMAND)
    shutil.rmtree(scene.folder / "saved")
    shutil.copytree(scene.cupack.cache, scene.folder / "saved")
    write(scene.folder / "old", {"theirs": b"kept"})
    scene.new["theirs"] = b"kept"
    scene.reset()
    total = len(calls(scene.cupack, *COMMAND))
    for point in [*points(total - 2, 58), total - 1, total]:  # The last two release the locks.
        scene.reset()
        scene.cupack(*COMMAND, env=fault(kill_at=point), code=None)
        assert scene.recovers(), point


def test_gc_killed_at_any_point(scene):
    command = ("cache", "gc", "--max-size", "0")
    for filler in (str(i).encode() for i in range(200)):
        name = hashlib.sha256(filler).hexdigest()
        write(scene.folder / "saved", {f"v1/blobs/{name[:2]}/{name}": filler})
    scene.reset()
    total = len(calls(scene.cupack, *command))
    assert total >= 200
    for point in points(total, 200):
        scene.reset()
        scene.cupack(*command, env=fault(kill_at=point), code=KILLED)
        scene.cupack("cache", "verify")
        # Whatever is left gives the right tree, or says what it lacks.
        result = scene.cupack(*COMMAND, "--cache-only", code=None) if point % 8 == 0 else None
        assert result is None or scene.tree() == (scene.old if result.returncode else scene.new)
    assert scene.recovers()


def test_any_saved_file_may_be_cut_or_flipped(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack)
    good = snapshot(tmp_path / "out")
    dice = random.Random(1)
    kinds = {}
    for name, data in snapshot(cupack.cache).items():
        kinds[name if name.startswith("v1") else name.rpartition("/")[0]] = (name, data)
    assert len(kinds) > 12
    for name, data in kinds.values():
        at = dice.randrange(len(data))
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]):
            (cupack.cache / name).write_bytes(damaged)
            if "trees" not in name:
                shutil.rmtree(tmp_path / "out")
            build(cupack)
            assert snapshot(tmp_path / "out") == good, name


def test_sixteen_builds_and_a_gc(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack, out="expected")
    builds = [cupack.start("build", "src", "-o", f"out{i % 12}") for i in range(16)]
    for _ in range(5):
        cupack("cache", "gc", "--max-size", "40k")
    for process in builds:
        said = process.communicate()[1]
        assert process.returncode == 0, said
    assert all(snapshot(tree) == snapshot(tmp_path / "expected") for tree in tmp_path.glob("out*"))


def after_mounting(cupack, mount, *arguments, **options):
    """Runs the program with a mount that only it sees; permissions would not stop root."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if run(*private, mount, cwd=cupack.folder, code=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    command = [*private, f'{mount}; exec "$@"', "sh", PROGRAM, *arguments]
    return run(*command, cwd=cupack.folder, env=cupack.env, **options)


@needs("unshare")
def test_a_read_only_cache_still_gives_its_hits(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack)
    read_only = "mount --bind -o ro cache cache"
    said = after_mounting(cupack, read_only, *COMMAND, "--targets", "80,90").stderr
    assert "1 built, 1 cached" in said and said.count("warning") == 1 and "Read-only" in said


@needs("unshare")
@pytest.mark.parametrize("size", ["16k", "1500k"])
def test_a_scratch_disk_that_really_fills(cupack, tmp_path, size):
    project(tmp_path / "src", body='[[module]]\nsources = ["k.cu"]\noptional = true')
    build(cupack)
    before = snapshot(tmp_path / "out")
    cupack.env["TMPDIR"] = tmp_path / "small"
    (tmp_path / "small").mkdir()
    write(tmp_path / "src", {"k.cu": "#include <cuda_fp16.h>\n#include <string>\n" + KERNEL})
    said = after_mounting(cupack, f"mount -t tmpfs -o size={size} none small", *COMMAND, code=1)
    assert "free some space" in said.stderr and snapshot(tmp_path / "out") == before
    assert build(cupack).built == [("k", "sm_80")]


def test_a_full_disk_is_no_compile_error_of_an_optional_module(warm_cupack, tmp_path):
    project(tmp_path / "src", body='[[module]]\nsources = ["k.cu"]\noptional = true')
    full = "#!/bin/sh\necho 'cannot write: No space left on device' >&2\nexit 1\n"
    said = build(warm_cupack, "--nvcc", toolkit(tmp_path / "cuda", cicc=full), code=1).stderr
    assert "free some space" in said and "leaving out" not in said


def test_a_library_links_where_there_are_no_hard_links(cupack, tmp_path):
    body = '[[module]]\nname = "l"\nkind = "static"\nsources = ["x.c"]'
    project(tmp_path / "src", {"x.c": "int x;"}, body=body)
    assert build(cupack, env=fault(deny="link")).steps["ar"] == 1
    assert " B x" in run("nm", tmp_path / "out/lib/libl.a").stdout
