"""A published release's address as a PACKAGE."""

import shutil

import pytest
from support import servers
from support.packages import Package, flip, release, unsigned_files


@pytest.fixture
def web(cupack, key, tmp_path):
    with servers.nginx(tmp_path / "nginx") as server:
        cupack.env.update(server.env)
        release(cupack, Package(), key, "--split", output=server.root)
        yield server


@pytest.mark.parametrize("kind", ["http", "oci"])
def test_every_reader_takes_what_publish_prints(cupack, key, install, prefix, tmp_path, kind):
    package = Package(name="Demo", version="1.0~rc1+b2", variant="cu13")
    index = release(cupack, package, key, "--split")
    with (servers.nginx if kind == "http" else servers.registry)(tmp_path / "server") as server:
        cupack.env.update(server.env)
        published = cupack.json("publish", "dist", f"{kind}://{server.host}/team")
        address = published["releases"][0]["location"]
        trust = ("--pubkey", key.public)
        assert cupack.json("verify", address, *trust) == cupack.json("verify", index, *trust)
        assert cupack.json("inspect", address) == cupack.json("inspect", f"file://{index}")
        assert "sm_90" in cupack("check", address, "--gpu", "9.0").stdout
        smaller = Package(name="Demo", modules={"other": ["sm_80"]}).write(tmp_path / "tree")
        assert "could break" in cupack("diff", address, smaller, code=1).stderr
        install(address)
        assert "no release is published" in install(address.replace("rc1", "rc2"), code=1).stderr
    assert unsigned_files(prefix) == package.contents()


def test_only_the_parts_needed_are_fetched_and_only_once(cupack, install, web):
    for _ in range(2):
        install(f"{web.url}/demo-1.0.0.index.json", "--targets", "90")
    fetched = sorted(path for _, path, *_ in web.requests() if path.endswith(".zst"))
    assert fetched == [f"/demo-1.0.0-{part}.tar.zst" for part in ("common", "dev", "sm_90")]
    found = cupack.json("verify", f"{web.url}/demo-1.0.0-common.tar.zst", "--allow-unsigned")
    assert found["parts"] == ["common"]


def test_it_is_checked_as_sync_checks(cupack, other_key, install, prefix, web):
    address = f"{web.url}/demo-1.0.0.index.json"
    assert "not trusted" in cupack("verify", address, "--pubkey", other_key.public, code=3).stderr
    assert "HTTP 401" in install(address, env={"CUPACK_CREDENTIALS": None}, code=1).stderr
    assert "not a release's address" in install(web.url, code=2).stderr
    shutil.copy(web.root / "demo-1.0.0.index.json", web.root / "demo-2.0.index.json")
    assert "another release" in install(f"{web.url}/demo-2.0.index.json", code=3).stderr
    flip(web.root / "demo-1.0.0-sm_90.tar.zst")
    assert "is not the archive" in install(address, code=3).stderr
    assert not prefix.exists()


def test_verify_checks_what_is_published_not_what_was_downloaded(cupack, install, web):
    address = f"{web.url}/demo-1.0.0.index.json"
    install(address)
    flip(web.root / "demo-1.0.0-sm_90.tar.zst")
    assert "is not the archive" in cupack("verify", address, "--allow-unsigned", code=3).stderr


def test_assets_that_github_renamed(cupack, key, uses, sync, install, web):
    release(cupack, Package(version="2.0~rc1"), key)
    for path in (cupack.folder / "dist").iterdir():
        shutil.copy(path, web.root / path.name.replace("~", "."))
    uses(demo={"version": "2.0~rc1", "from": web.url})
    cupack("lock")
    sync()
    assert "already installed" in install(f"{web.url}/demo-2.0.rc1.index.json").stdout
