"""Rival publishers, and servers that behave as their manuals say and nginx does not."""

import contextlib
import itertools
import resource
import socket
import threading
import time

import pytest
from support import servers
from support.building import KERNEL
from support.faults import KILLED, calls, fault
from support.harness import needs, snapshot, write
from support.packages import Package, release, sha256


@pytest.fixture
def rivals(cupack, key):
    """Two builds of one version."""
    packages = {name: Package(salt=name) for name in ("one", "two")}
    return [release(cupack, p, key, "--split", "--sbom", output=n) for n, p in packages.items()]


def race(cupack, rivals, url, env=None):
    """Returns the winner's index."""
    running = [cupack.start("publish", index, url, env=env) for index in rivals]
    said = [process.communicate()[1] for process in running]
    codes = [process.returncode for process in running]
    assert sorted(codes) == [0, 1], said
    assert "already exists with other contents" in said[codes.index(1)]
    return rivals[codes.index(0)]


def body_of(handler):
    return handler.rfile.read(int(handler.headers.get("Content-Length", 0)))


@needs("cc")
def test_one_publisher_wins_a_folder_on_nfs(cupack, rivals, tmp_path):
    for site in (tmp_path / f"site{i}" for i in range(8)):
        winner = race(cupack, rivals, site, fault(nfs=1))
        assert snapshot(site) == snapshot(winner.parent)


@needs("cc")
def test_a_killed_publisher_does_not_hold_the_version(cupack, rivals, tmp_path):
    log = calls(cupack, "publish", rivals[0], tmp_path / "trial")
    last = log.index(("rename", str(tmp_path / "trial" / rivals[0].name))) + 1
    cupack("publish", rivals[0], "site", env=fault(kill_at=last), code=KILLED)
    cupack("publish", rivals[1], "site")
    assert snapshot(tmp_path / "site") == snapshot(rivals[1].parent)


@pytest.mark.parametrize("condition", ["If-None-Match", "x-goog-if-generation-match", "neither"])
def test_one_publisher_wins_on_a_web_server(cupack, rivals, condition):
    files, lock = {}, threading.Lock()
    puts, together = itertools.count(), threading.Barrier(2, timeout=60)

    def answer(handler):
        name = handler.path[1:]
        if handler.command != "PUT":
            return handler.reply(200, files[name]) if name in files else handler.reply(404)
        body = body_of(handler)
        if next(puts) < 2:
            together.wait()  # Both have found the name free.
        with lock:
            if name in files and condition in handler.headers:
                return handler.reply(412)
            files[name] = body
        return handler.reply(201)

    with servers.scripted(answer) as url:
        winner = race(cupack, rivals, url)
    assert files == snapshot(winner.parent)


def test_a_slow_rival_on_nginx_loses_and_spoils_nothing(cupack, key, tmp_path):
    packages = {name: Package(version="1+b", salt=name) for name in ("slow", "quick")}
    slow, quick = (release(cupack, p, key, "--split", output=n) for n, p in packages.items())
    with servers.nginx(tmp_path / "nginx", auth=False, webdav=True) as server:
        waiting = [quick]

        def relay(handler):
            """Holds up the first upload until the rival has finished."""
            body = body_of(handler)
            if handler.command == "PUT" and waiting:
                cupack("publish", waiting.pop(), f"{server.url}/new/folder")
            head = f"{handler.command} {handler.path} HTTP/1.0\r\n{handler.headers}"
            with socket.create_connection(("127.0.0.1", server.port)) as upstream:
                upstream.sendall(head.encode() + body)
                handler.wfile.write(upstream.makefile("rb").read())

        with servers.scripted(relay, more_methods=("MOVE", "DELETE")) as url:
            said = cupack("publish", slow, f"{url}/new/folder", code=1).stderr
    assert "already exists with other contents" in said
    assert snapshot(server.root / "new/folder") == snapshot(quick.parent)


def test_a_server_that_only_seems_to_know_move(cupack, rivals):
    files = {}

    def answer(handler):
        name = handler.path[1:]
        if handler.command == "PUT":
            files[name] = body_of(handler)
        elif handler.command == "DELETE":
            del files[name]
        found = name in files and handler.command != "MOVE"
        handler.reply(200, files[name]) if found else handler.reply(404)

    with servers.scripted(answer, more_methods=("MOVE", "DELETE")) as url:
        cupack("publish", rivals[0], url)
    assert files == snapshot(rivals[0].parent)


class Registry:
    """Just enough of one. As in Distribution, an upload's address takes one attempt."""

    def __init__(self, before_put):
        self.before_put, self.stored = before_put, {}
        self.numbers, self.spent = itertools.count(), set()

    def __call__(self, handler):
        path, _, query = handler.path.partition("?")
        name = path.rsplit("/", 1)[1]
        if handler.command == "POST":
            return handler.reply(202, headers={"Location": f"{path}{next(self.numbers)}"})
        if handler.command != "PUT":
            found = self.stored.get(name)
            return handler.reply(404) if found is None else handler.reply(200, found)
        body = body_of(handler)
        if query and name in self.spent:
            return handler.reply(404, b'{"errors": [{"code": "BLOB_UPLOAD_INVALID"}]}')
        self.spent.add(name)
        if self.before_put(handler):
            self.stored[f"sha256:{sha256(body)}" if query else name] = body
            return handler.reply(201)
        return None


def test_one_publisher_wins_a_tag(cupack, rivals):
    together = threading.Barrier(2, timeout=60)

    def tag_together(handler):
        if "/manifests/" in handler.path:
            together.wait()
        return True

    registry = Registry(tag_together)
    with servers.scripted(registry) as url:
        winner = race(cupack, rivals, url.replace("http", "oci"))
    assert sha256(winner.read_bytes()).encode() in registry.stored["1.0.0"]


@pytest.mark.parametrize("status", [None, 502])
def test_a_cut_upload_to_a_registry_begins_again(cupack, key, status):
    puts = itertools.count()

    def fail_once(handler):
        is_first = next(puts) == 0
        if is_first and status:
            handler.reply(status)
        return not is_first

    release(cupack, Package(), key)
    with servers.scripted(Registry(fail_once)) as url:
        cupack("publish", "dist", url.replace("http", "oci"))
        cupack("verify", url.replace("http", "oci") + "/demo:1.0.0", "--pubkey", key.public)


def test_a_failing_credential_helper_is_named(cupack, key, tmp_path):
    helper = "#!/bin/sh\necho the keyring is locked; exit 1\n"
    write(tmp_path, {"bin/docker-credential-test": helper, "config.json": '{"credsStore": "test"}'})
    release(cupack, Package(), key)
    env = {"DOCKER_CONFIG": tmp_path, "PATH": tmp_path / "bin"}
    with servers.scripted(lambda h: h.reply(401, headers={"WWW-Authenticate": "Basic"})) as url:
        said = cupack("publish", "dist", url.replace("http", "oci"), env=env, code=1).stderr
    assert "docker-credential-test' exited with status 1: the keyring is locked" in said


def never_end(handler, piece, pause):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(bytes(piece))
        time.sleep(pause)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("piece", "pause", "code", "words"), [(1 << 16, 0, 3, "larger than"), (10, 0.1, 1, "timed out")]
)
def test_an_index_that_never_ends(cupack, piece, pause, code, words):
    env = {"CUPACK_HTTP_TIMEOUT": 1, "CUPACK_HTTP_RETRIES": 0}
    with servers.scripted(lambda handler: never_end(handler, piece, pause)) as url:
        result = cupack("inspect", f"{url}/p-1.index.json", env=env, code=code, timeout=60)
    assert words in result.stderr


@needs("nvcc")
def test_a_cache_that_never_ends_or_is_slow_costs_one_warning(cupack, tmp_path):
    write(tmp_path, {"src/k.cu": KERNEL})
    build = ("build", "src", "--targets", "80", "--remote-cache")
    cupack(*build, "remote", "--remote-write", "-o", "expected")

    def serve(slow_part, misbehave):
        def answer(handler):
            body_of(handler)
            if slow_part in f"{handler.command} {handler.path}":
                misbehave(handler)
            stored = tmp_path / "remote" / handler.path[1:]
            if slow_part != "PUT" and stored.is_file():
                return handler.reply(200, stored.read_bytes())
            return handler.reply(201 if handler.command == "PUT" else 404)

        return servers.scripted(answer)

    cases = {
        "larger than": serve("/blobs/", lambda handler: never_end(handler, 1 << 20, 0)),
        "has not ended": serve("/steps/", lambda handler: never_end(handler, 3000, 0.05)),
        "seconds to answer": serve("/blobs/", lambda _: time.sleep(2.5)),
        "each upload": serve("PUT", lambda _: time.sleep(2.5)),
    }
    with contextlib.ExitStack() as stack:
        running = {
            words: cupack.start(
                *(*build, stack.enter_context(server), "-o", words, "--cache-dir", f"{words}.d"),
                *(["--remote-write"] if words == "each upload" else []),
                env={"CUPACK_HTTP_TIMEOUT": 1 if words == "has not ended" else None},
                preexec_fn=cap_memory,
            )
            for words, server in cases.items()
        }
        for words, process in running.items():
            said = process.communicate(timeout=120)[1]
            assert said.count("warning") == 1 and words in said, said
            assert snapshot(tmp_path / words) == snapshot(tmp_path / "expected")
