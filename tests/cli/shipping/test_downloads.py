"""sync over a network that is slow, indirect or wrong."""

import shutil
import signal
import threading
import time

import pytest
from support import servers
from support.harness import snapshot
from support.packages import Package, flip, listing, release, unsigned_files
from support.servers import PASSWORD, USER

NEW = Package(version="2.0.0")
PART = "demo-2.0.0-sm_90.tar.zst"


@pytest.fixture
def dist(cupack, key, uses, install, tmp_path):
    """Version 1 is installed, and version 2 is packed here and pinned."""
    install(release(cupack, Package(), key, output="old"))
    release(cupack, NEW, key, "--split")
    uses(demo={"version": NEW.version})
    cupack("lock")
    return tmp_path / "dist"


def serve(dist, misbehave):
    """Serves `dist`, but leaves the request for PART to misbehave(handler, data)."""

    def answer(handler):
        data = (dist / handler.path[1:]).read_bytes()
        return misbehave(handler, data) if handler.path.endswith(PART) else handler.reply(200, data)

    return servers.scripted(answer)


def downloads(server):
    return sorted(path for _, path, *_ in server.requests() if path.endswith(".tar.zst"))


def test_only_the_parts_needed_and_each_only_once(cupack, dist, sync, prefix, tmp_path):
    with servers.nginx(tmp_path / "nginx") as server:
        shutil.copytree(dist, server.root, dirs_exist_ok=True)
        cupack.env.update(server.env)
        options = ("--from", server.url, "--targets", "90")
        assert "not in the download cache" in sync(*options, "--offline", code=1).stderr
        assert f"fetched {PART}" in sync(*options).stderr
        expected = [f"/demo-2.0.0-{part}.tar.zst" for part in ("common", "dev", "sm_90")]
        assert downloads(server) == expected
        whole = snapshot(prefix)
        shutil.rmtree(prefix)
        sync(*options)
        assert downloads(server) == expected

        for cached in (cupack.cache / "downloads").iterdir():
            flip(cached)
        shutil.rmtree(prefix)
        sync(*options)
        assert len(downloads(server)) == 6
    shutil.rmtree(prefix)
    sync(*options, "--offline")
    cupack("lock", "--from", server.url, "--offline", "--check")
    assert snapshot(prefix) == whole
    assert "_80.tar.zst is not in" in sync("--from", server.url, "--offline", code=1).stderr


def test_without_a_usable_cache(cupack, dist, sync, prefix, tmp_path):
    with serve(dist, lambda handler, data: handler.reply(200, data)) as url:
        assert "not kept" in sync("--from", url, "--cache-dir", "cupack.toml").stderr
    assert unsigned_files(prefix) == NEW.contents()


def test_parts_are_fetched_in_parallel(dist, sync):
    together = threading.Barrier(4, timeout=60)

    def answer(handler):
        if handler.path.endswith(".tar.zst") and "common" not in handler.path:
            together.wait()
        handler.reply(200, (dist / handler.path[1:]).read_bytes())

    with servers.scripted(answer) as url:
        sync("--from", url)


@pytest.mark.parametrize(
    ("rule", "code", "words", "attempts"),
    [
        ("return 401;", 1, "refused the credentials (HTTP 401)", 1),
        ("return 404;", 1, "no such file (HTTP 404)", 1),
        ("return 429;", 1, "too many requests (HTTP 429)", 2),
        ("add_header Retry-After 3600 always; return 429;", 1, "too many requests", 1),
        ("return 503;", 1, "the server failed (HTTP 503)", 2),
        ("return 444;", 1, "cut off", None),
        ("return 200 other;", 3, "is not the archive", 1),
        ("try_files /demo-2.0.0.index.json =404;", 3, "larger than", None),
        (f"return 302 /{PART};", 1, "in a circle", 11),
        ("return 302 file:///nonexistent;", 1, "not an HTTP", 1),
    ],
)
def test_a_refusal_leaves_the_prefix(dist, sync, prefix, tmp_path, rule, code, words, attempts):
    before = listing(prefix), snapshot(prefix)
    with servers.nginx(tmp_path / "nginx", extra=f"location = /{PART} {{ {rule} }}") as server:
        shutil.copytree(dist, server.root, dirs_exist_ok=True)
        env = {**server.env, "CUPACK_HTTP_RETRIES": 1}
        assert words in sync("--from", server.url, env=env, code=code).stderr
        assert attempts in (None, downloads(server).count("/" + PART))
    assert (listing(prefix), snapshot(prefix)) == before


def cut_off(handler, data):
    handler.reply(200, data[:100], {"Content-Length": len(data)})


def test_a_cut_off_download(cupack, dist, sync, prefix):
    before = snapshot(prefix)
    with serve(dist, cut_off) as url:
        shown = sync("--from", url, env={"CUPACK_HTTP_RETRIES": 0}, code=1).stderr
    assert f"{PART}': the connection was cut off" in shown
    assert snapshot(prefix) == before and not list(cupack.cache.rglob("*.partial"))


def test_passing_trouble_is_retried_after_the_wait_asked_for(dist, sync, prefix):
    times = []

    def misbehave(handler, data):
        times.append(time.monotonic())
        if len(times) == 1:
            return handler.reply(429, b"slow down", {"Retry-After": 1})
        return cut_off(handler, data) if len(times) == 2 else handler.reply(200, data)

    with serve(dist, misbehave) as url:
        sync("--from", url)
    assert len(times) == 3 and times[1] - times[0] >= 0.99
    assert unsigned_files(prefix) == NEW.contents()


def test_a_silent_server_times_out_and_can_be_interrupted(cupack, dist, sync, prefix):
    before = listing(prefix)
    asked = threading.Event()

    def stay_silent(handler, _):
        asked.set()
        handler.rfile.read()

    with serve(dist, stay_silent) as url:
        process = cupack.start("sync", "--prefix", prefix, "--from", url)
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)
        assert process.returncode == 130
        env = {"CUPACK_HTTP_TIMEOUT": 1, "CUPACK_HTTP_RETRIES": 0}
        assert "timed out" in sync("--from", url, env=env, code=1).stderr
        assert (
            "cannot be '1s'"
            in sync("--from", url, env={"CUPACK_HTTP_TIMEOUT": "1s"}, code=2).stderr
        )
    assert listing(prefix) == before


def test_credentials_follow_a_redirect_only_within_the_origin(dist, sync, tmp_path):
    with servers.nginx(tmp_path / "storage", auth=False) as storage:
        shutil.copytree(dist, storage.root, dirs_exist_ok=True)
        rules = "rewrite ^/first/(.*) /second/$1 redirect;"
        rules += f"rewrite ^/second/(.*) {storage.url}/$1 redirect;"
        with servers.nginx(tmp_path / "front", extra=rules) as front:
            sync("--from", front.url + "/first", "--targets", "90", env=front.env)
            assert all(auth.startswith("Basic") for *_, auth in front.requests())
            sync("--from", f"http://{USER}:{PASSWORD}@{front.host}/first")
        assert {auth for *_, auth in storage.requests()} == {"-"}


def test_https_is_verified_and_never_left(dist, sync, prefix, tmp_path):
    rule = "rewrite ^/down/(.*) http://127.0.0.1:$server_port/$1 redirect;"
    with servers.nginx(tmp_path / "nginx", tls=True, extra=rule) as server:
        shutil.copytree(dist, server.root, dirs_exist_ok=True)
        assert "certificate" in sync("--from", server.url, env=server.env, code=1).stderr
        env = {**server.env, "CURL_CA_BUNDLE": None, "SSL_CERT_FILE": server.certificate}
        assert "to plain HTTP" in sync("--from", server.url + "/down", env=env, code=1).stderr
        sync("--from", server.url, env=env)
    assert unsigned_files(prefix) == NEW.contents()


def test_through_a_proxy(dist, sync, tmp_path):
    with servers.nginx(tmp_path / "nginx") as server, servers.proxy(tmp_path / "proxy") as proxy:
        shutil.copytree(dist, server.root, dirs_exist_ok=True)
        env = {**server.env, "http_proxy": proxy.url}
        assert "proxy asks for" in sync("--from", server.url, env=env, code=1).stderr
        env["http_proxy"] = f"http://{USER}:{PASSWORD}@{proxy.host}"
        sync("--from", server.url, env=env)
