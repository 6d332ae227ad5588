"""The local cache's upkeep, and the remote cache."""

import os
import shutil
import time

import pytest
from support.building import KERNEL, build, project
from support.harness import Cupack, needs, snapshot, write
from support.servers import ISOLATED, PASSWORD, free_port, nginx, scripted

pytestmark = needs("nvcc")


def stored(cache, kind="*"):
    return sorted(path for path in cache.glob(f"v1/{kind}/*/*"))


def test_cache_only_gives_the_reason(cupack, tmp_path):
    source = project(tmp_path / "src")
    build(cupack)
    write(source, {"k.cu": KERNEL + "// more"})
    built = build(cupack, "--cache-only", "--targets", "80,90", code=1)
    assert "k sm_80: 'k.cu' changed\n  k sm_90: it was not built before" in built.stderr
    assert built.steps == {} and built.rows["k", "sm_80"]["status"] == "rejected"


def test_gc_removes_the_least_recently_used_and_nothing_else(cupack, tmp_path):
    project(tmp_path / "src", targets="[80, 90]")
    build(cupack)
    write(cupack.cache, {"mine.txt": "", "local/mine.txt": ""})
    for path in cupack.cache.rglob("*"):
        os.utime(path, (1, 1))
    build(cupack, "--targets", "90", out="used")
    recent = sum(
        p.stat().st_size for p in cupack.cache.rglob("*") if p.is_file() and p.stat().st_mtime > 1
    )
    before = cupack.json("cache", "stats")
    assert before["entries"] == 8 and before["max_bytes"] == 10**10
    result = cupack.json("cache", "gc", "--max-size", recent)
    assert result["kept"]["bytes"] == recent == before["bytes"] - result["removed"]["bytes"]
    assert build(cupack, out="after").built == [("k", "sm_80")]

    build(cupack, "--targets", "86", env={"CUPACK_CACHE_MAX_SIZE": "1k"})
    assert cupack.json("cache", "stats")["bytes"] <= 1000
    assert len(list(cupack.cache.rglob("mine.txt"))) == 2
    assert "not a size" in cupack("cache", "gc", "--max-size", "lots", code=2).stderr


def test_verify_and_import_pass_only_what_is_whole(cupack, tmp_path):
    project(tmp_path / "src")
    image = build(cupack).image()
    assert cupack.json("cache", "verify")["damaged"] == []
    other = Cupack(tmp_path, tmp_path / "other")
    assert other.json("cache", "import", cupack.cache) == {
        "imported": 4,
        "present": 0,
        "rejected": 0,
    }
    assert build(other, "--cache-only", out="imported").image() == image

    victim = next(path for path in stored(cupack.cache) if path.read_bytes() == image)
    victim.write_bytes(image[:-1] + b"!")
    result = cupack.json("cache", "import", cupack.cache, "--cache-dir", "third")
    assert (result["imported"], result["rejected"]) == (3, 1)
    assert cupack.json("cache", "verify", code=3)["damaged"] == [str(victim)]
    assert build(cupack, out="mended").steps == {"fatbinary": 1}
    assert "not a cupack cache" in cupack("cache", "import", "src", code=2).stderr


def test_a_cache_that_cannot_be_written_costs_one_warning(cupack, tmp_path):
    project(tmp_path / "src", targets="[80, 90]")
    built = build(cupack, "--cache-dir", "src/k.cu/cache")
    assert len(built.built) == 2 and built.stderr.count("warning") == 1
    homeless = build(cupack, env={"CUPACK_CACHE_DIR": None, "HOME": None, "XDG_CACHE_HOME": None})
    assert "HOME is not set" in homeless.stderr


def test_the_default_cache_is_the_users(cupack, tmp_path):
    env = {"CUPACK_CACHE_DIR": None, "HOME": tmp_path, "XDG_CACHE_HOME": None}
    assert cupack.json("cache", "stats", env=env)["folder"] == str(tmp_path / ".cache/cupack")


@pytest.fixture(params=["nginx", "nginx with a signed URL", "folder", "file URL"])
def remote(request, tmp_path):
    """Its address, the folder behind it, and the variables to reach it."""
    if request.param in ("folder", "file URL"):
        folder = tmp_path / "our team"
        folder.mkdir()
        yield folder if request.param == "folder" else folder.as_uri(), folder, {}
    elif request.param == "nginx with a signed URL":
        guard = 'if ($args != "sig=secret") { return 403; }'
        with nginx(tmp_path / "server", auth=False, extra=guard) as server:
            yield f"{server.url}/team/?sig=secret", server.root / "team", ISOLATED
    else:
        with nginx(tmp_path / "server") as server:
            yield f"{server.url}/team", server.root / "team", server.env


def test_a_team_compiles_once(tmp_path, remote):
    address, folder, env = remote
    project(tmp_path / "src", {"k.cu": "#warning look\n" + KERNEL})
    options = ["--remote-cache", address]
    first, second, third = (Cupack(tmp_path, tmp_path / name) for name in "abc")
    build(first, *options, env=env)
    assert stored(folder) == []
    assert build(first, *options, "--remote-write", env=env).steps == {}

    shutil.copytree(tmp_path / "src", tmp_path / "theirs")
    theirs = build(second, *options, env=env, source="theirs", out="their-out")
    assert theirs.steps == {} and theirs.rows["k", "sm_80"]["remote"]
    assert "theirs/k.cu:1:2: warning" in theirs.stderr
    assert snapshot(tmp_path / "their-out") == snapshot(tmp_path / "out")
    assert build(second, out="offline").steps == {}

    for path in stored(folder, "blobs"):
        path.write_bytes(b"a lie")
    lied_to = build(third, *options, env=env, out="lied-to")
    assert (
        lied_to.stderr.count("cupack: warning") == 1 and "not what its name says" in lied_to.stderr
    )
    assert snapshot(tmp_path / "lied-to") == snapshot(tmp_path / "out")


def test_a_401_is_reported_and_a_refused_upload_too(cupack, tmp_path):
    project(tmp_path / "src", targets="[80, 90]")
    with nginx(tmp_path / "server", extra="location /read { dav_methods off; }") as server:
        url = f"http://builder:{PASSWORD}x@{server.host}/"
        said = build(cupack, "--remote-cache", url, env=ISOLATED).stderr
        assert said.count("warning") == 1 and "401" in said and PASSWORD not in said
        said = build(
            cupack, "--remote-cache", f"{server.url}/read", "--remote-write", env=server.env
        ).stderr
        assert said.count("warning") == 1 and "not being shared" in said


@pytest.mark.parametrize("fault", ["dead", "slow", "trickling", "babbling", "no folder"])
def test_a_bad_remote_costs_one_warning(cupack, tmp_path, fault):
    project(tmp_path / "src", targets="[80, 90]")

    def answer(handler):
        time.sleep(30 if fault == "slow" else 0)
        if fault == "trickling":
            handler.reply(200, headers={"Content-Length": 1000})
            for _ in range(1000):
                handler.wfile.write(b".")
                time.sleep(0.3)
        handler.reply(200, b"<html>Sign in to the hotel's network</html>")

    with scripted(answer) as url:
        address = {"dead": f"http://127.0.0.1:{free_port()}", "no folder": "unmounted"}.get(
            fault, url
        )
        built = build(cupack, "--remote-cache", address, env={**ISOLATED, "CUPACK_HTTP_TIMEOUT": 1})
    assert len(built.built) == 2 and built.stderr.count("warning: going on without the remote") == 1
