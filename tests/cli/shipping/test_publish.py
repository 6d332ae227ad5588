"""publish, then lock and sync, against a folder, nginx and a registry."""

import base64
import json
import shutil
import time
import urllib.parse

import pytest
from support import servers
from support.harness import needs, run, snapshot, write
from support.packages import Package, archive_of, flip, release, unsigned_files
from support.servers import PASSWORD, USER

BASIC = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


@pytest.fixture
def web(cupack, tmp_path):
    with servers.nginx(tmp_path / "nginx") as server:
        cupack.env.update(server.env)
        yield server


@pytest.fixture
def registry(cupack, tmp_path):
    with servers.registry(tmp_path / "registry") as server:
        cupack.env.update(server.env)
        yield server


@pytest.fixture(params=["folder", "web", "registry"])
def place(request, tmp_path):
    """(the URL, the folder where its files end up)"""
    if request.param == "folder":
        return str(tmp_path / "shared"), tmp_path / "shared"
    server = request.getfixturevalue(request.param)
    return (
        f"{'http' if request.param == 'web' else 'oci'}://{server.host}/team/kernels",
        server.root,
    )


def test_publish_is_idempotent_and_never_replaces(cupack, key, uses, sync, prefix, place):
    url, storage = place
    package = Package(name="Demo", version="1.0~rc1+b2", variant="cu13")
    release(cupack, package, key, "--split", "--sbom")
    assert cupack.json("publish", "dist", url)["releases"][0]["changed"]
    stored = snapshot(storage)
    assert not cupack.json("publish", "dist", url)["releases"][0]["changed"]

    release(cupack, Package(name="Another"), key, output="other")
    package.salt = "rebuilt"
    release(cupack, package, key, output="other")
    assert "never replaced" in cupack("publish", "other", url, code=1).stderr
    assert snapshot(storage) == stored

    package.salt = ""
    uses(Demo={"from": url, "version": package.version, "variants": ["cu13"]})
    cupack("lock")
    sync()
    assert unsigned_files(prefix) == package.contents()
    uses(Demo={"from": url, "version": "9"})
    assert "not published there" in cupack("lock", code=1).stderr


def test_the_index_goes_last_and_a_cut_upload_is_finished(cupack, key, web, tmp_path):
    index = release(cupack, Package(), key, "--split")
    shutil.copy(tmp_path / "dist/demo-1.0.0-dev.tar.zst", web.root)
    cupack("publish", index, web.url + "/")
    puts = [path for method, path, *_ in web.requests() if method == "PUT"]
    assert puts[-1] == "/" + index.name and "/demo-1.0.0-dev.tar.zst" not in puts
    assert snapshot(web.root) == snapshot(index.parent)

    (web.root / index.name).unlink()
    flip(web.root / "demo-1.0.0-dev.tar.zst")
    assert "other contents" in cupack("publish", index, web.url, code=1).stderr
    assert not (web.root / index.name).exists()


def test_what_cannot_be_published(cupack, key, tmp_path):
    assert "no release" in cupack("publish", ".", "out", code=2).stderr
    index = release(cupack, Package(), None)
    for url in ("ftp://127.0.0.1/x", "oci://", "oci://127.0.0.1/x:1.0", "http://"):
        cupack("publish", "dist", url, code=2)
    assert "not signed" in cupack("publish", "dist", "first").stderr
    flip(archive_of(index))
    assert "not the file that its index lists" in cupack("publish", "dist", "out", code=3).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", ["web", "registry"])
def test_credentials_are_needed_and_never_shown(cupack, key, request, tmp_path, kind):
    server = request.getfixturevalue(kind)
    url = server.url if kind == "web" else f"oci://{server.host}"
    release(cupack, Package(), key)

    def publish(credentials, code, **env):
        env["CUPACK_CREDENTIALS"] = credentials
        result = cupack("publish", "dist", url, code=code, env=env)
        assert not any(s in result.stdout + result.stderr for s in (PASSWORD, BASIC, "guess"))
        return result.stderr

    assert "asks for credentials (HTTP 401)" in publish(None, 1)
    assert "asks for credentials" in publish(f"127.0.0.1:1={USER}:{PASSWORD}", 1)
    assert "refused the credentials" in publish(f"{server.host}={USER}:guess", 1)
    assert "names no host" in publish(f"{USER}:{PASSWORD}", 2)
    write(tmp_path, {"docker/config.json": json.dumps({"auths": {server.host: {"auth": BASIC}}})})
    publish(None, 0, DOCKER_CONFIG=tmp_path / "docker")
    write(tmp_path, {"docker/config.json": '{"auths": ' + BASIC})
    assert "config.json" in publish(None, 1, DOCKER_CONFIG=tmp_path / "docker")


def test_a_password_in_the_url_is_used_and_hidden(cupack, key, web):
    release(cupack, Package(), key)
    for password, code in ((PASSWORD, 0), ("guess", 1)):
        url = f"http://{USER}:{password}@{web.host}/x?sig=guess"
        result = cupack("publish", "dist", url, env={"CUPACK_CREDENTIALS": None}, code=code)
        assert PASSWORD not in result.stdout and "guess" not in result.stdout + result.stderr


def test_dockers_credential_helper(cupack, key, registry, tmp_path):
    answer = json.dumps({"Username": USER, "Secret": PASSWORD})
    helper = f"#!/bin/sh\nread host\ntest $host = {registry.host} && echo '{answer}'\n"
    write(tmp_path, {"bin/docker-credential-test": helper, "config.json": '{"credsStore": "test"}'})
    release(cupack, Package(), key)
    env = {"CUPACK_CREDENTIALS": None, "DOCKER_CONFIG": tmp_path, "PATH": tmp_path / "bin"}
    cupack("publish", "dist", f"oci://{registry.host}", env=env)


@needs("oras")
def test_oras_pulls_what_we_push_and_its_own_tags_are_safe(cupack, key, registry, tmp_path):
    release(cupack, Package(version="1.0+b2"), key, "--split", "--sbom")
    cupack("publish", "dist", f"oci://{registry.host}/kernels")
    login = ("--plain-http", "-u", USER, "-p", PASSWORD)
    options = {"cwd": tmp_path, "env": {**registry.env, "DOCKER_CONFIG": tmp_path}}
    run("oras", "pull", *login, "-o", "pulled", f"{registry.host}/kernels/demo:1.0_b2", **options)
    assert snapshot(tmp_path / "pulled") == snapshot(tmp_path / "dist")

    run("oras", "push", *login, f"{registry.host}/kernels/demo:2", "release.pub", **options)
    index = release(cupack, Package(version="2"), key)
    shown = cupack("publish", index, f"oci://{registry.host}/kernels", code=1).stderr
    assert "not a cupack release" in shown


def token_service(folder):
    """Grants pull to anyone and push to USER, in tokens that the registry checks for itself."""
    servers.make_certificate(folder)
    chain = ["".join((folder / "certificate.pem").read_text().splitlines()[1:-1])]

    def encode(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    def answer(handler):
        given = handler.headers["Authorization"]
        if given not in (None, f"Basic {BASIC}"):
            return handler.reply(401)
        query = urllib.parse.parse_qs(urllib.parse.urlsplit(handler.path).query)
        if handler.command == "POST":
            form = handler.rfile.read(int(handler.headers["Content-Length"]))
            query = urllib.parse.parse_qs(form.decode())
            given = (query["grant_type"], query["refresh_token"]) == (["refresh_token"], ["r&t"])
        kind, name, actions = query["scope"][0].split(":")
        access = [
            {"type": kind, "name": name, "actions": actions.split(",") if given else ["pull"]}
        ]
        claims = {"iss": "test", "aud": query["service"][0], "exp": int(time.time()) + 600}
        parts = ({"alg": "RS256", "x5c": chain}, {**claims, "access": access})
        signed = ".".join(encode(json.dumps(part).encode()) for part in parts)
        digest = run(
            "openssl", "dgst", "-hex", "-sha256", "-sign", folder / "key.pem", input=signed
        )
        token = f"{signed}.{encode(bytes.fromhex(digest.stdout.split()[-1]))}"
        return handler.reply(200, json.dumps({"token": token}).encode())

    return servers.scripted(answer)


def test_a_registry_that_wants_bearer_tokens(cupack, key, uses, sync, prefix, tmp_path):
    release(cupack, Package(), key, "--split")
    with token_service(tmp_path / "tokens") as realm:
        bundle = str(tmp_path / "tokens/certificate.pem")
        auth = {"realm": realm, "service": "a b", "issuer": "test", "rootcertbundle": bundle}
        with servers.registry(tmp_path / "registry", auth=json.dumps({"token": auth})) as server:
            url = f"oci://{server.host}/kernels"
            assert "asks for credentials" in cupack("publish", "dist", url, code=1).stderr
            wrong = {"CUPACK_CREDENTIALS": f"{server.host}={USER}:guess"}
            assert "refused the cred" in cupack("publish", "dist", url, env=wrong, code=1).stderr
            cupack("publish", "dist", url, env=server.env)
            config = {"auths": {server.host: {"identitytoken": "r&t"}}}
            docker = write(tmp_path / "docker", {"config.json": json.dumps(config)})
            later = release(cupack, Package(version="2"), key)
            cupack("publish", later, url, env={"DOCKER_CONFIG": docker})
            uses(demo={"from": url})
            cupack("lock")
            sync()
    assert unsigned_files(prefix) == Package().contents()
