"""keygen, and keys from minisign and from editors."""

import base64
import hashlib
import os
import pty
import struct

import pytest
from support.harness import PROGRAM, environment, needs, run, snapshot
from support.packages import Key, Package, archive_of, release

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.rstrip().encode(),
    "indented": lambda text: ("\n  " + text.replace("\n", " \t\n\n  ")).encode(),
    "no comment": lambda text: text.split("\n", 1)[1].encode(),
    "wrapped": lambda text: (text[:-20] + "\n" + text[-20:]).encode(),
    "joined into one line": lambda text: text.replace("\n", " ").encode(),
}


def payload(path):
    return base64.b64decode(path.read_text().splitlines()[1])


def store(path, data):
    path.write_text(f"untrusted comment: key\n{base64.b64encode(data).decode()}\n")


def add_cheap_password(key, password):
    """Encrypts as minisign does, but with limits that make scrypt take a millisecond."""
    data, salt = payload(key.secret), bytes(range(32))
    stream = hashlib.scrypt(password.encode(), salt=salt, n=1024, r=8, p=1, dklen=104)
    secret = bytes(a ^ b for a, b in zip(data[54:], stream, strict=True))
    store(key.secret, b"EdScB2" + salt + struct.pack("<QQ", 32768, 1 << 24) + secret)


def test_keygen_writes_a_private_key_and_never_overwrites(cupack, tmp_path):
    result = cupack.json("keygen", "keys/a")
    assert (tmp_path / "keys/a.key").stat().st_mode & 0o777 == 0o600
    assert result["public_key"] == (tmp_path / "keys/a.pub").read_text().splitlines()[1]
    (tmp_path / "keys/a.key").unlink()
    before = snapshot(tmp_path / "keys")
    assert "never overwritten" in cupack("keygen", "keys/a", code=1).stderr
    assert snapshot(tmp_path / "keys") == before
    assert "add a name" in cupack("keygen", "keys/", code=2).stderr


@needs("minisign")
def test_minisign_accepts_our_signatures_and_our_key(cupack, key, tmp_path):
    archive = archive_of(release(cupack, Package(), key, "--sbom"))
    run("minisign", "-V", "-H", "-p", key.public, "-m", archive)
    run("minisign", "-V", "-p", key.public, "-m", "dist/demo-1.0.0.cdx.json", cwd=tmp_path)
    run("tar", "-xf", archive, cwd=tmp_path)
    manifest = tmp_path / "demo-1.0.0/share/cupack/demo/manifest.json"
    run("minisign", "-V", "-P", key.text, "-m", manifest)
    for style in ([], ["-l"]):
        run("minisign", "-S", *style, "-s", key.secret, "-m", manifest)
        assert cupack.json("verify", "demo-1.0.0", "--pubkey", key.public)["signer"] == key.text


@needs("minisign")
@pytest.mark.parametrize("password", [None, "correct horse"])
def test_minisigns_own_keys_sign(cupack, tmp_path, password):
    key = Key(tmp_path / "m.key", tmp_path / "m.pub")
    command = ["minisign", "-G", "-s", key.secret, "-p", key.public, *([] if password else ["-W"])]
    run(*command, input=f"{password}\n{password}\n")
    cupack.env["CUPACK_KEY_PASSWORD"] = password
    run("minisign", "-V", "-p", key.public, "-m", archive_of(release(cupack, Package(), key)))


def test_a_missing_or_wrong_password_is_explained(cupack, key, tmp_path):
    add_cheap_password(key, "right")
    pack = ("pack", Package().write(tmp_path / "tree"), "-o", "dist", "--key", key.secret)
    assert "CUPACK_KEY_PASSWORD" in cupack(*pack, code=2).stderr
    assert "password is wrong" in cupack(*pack, env={"CUPACK_KEY_PASSWORD": "no"}, code=2).stderr
    assert not (tmp_path / "dist").exists()
    cupack(*pack, env={"CUPACK_KEY_PASSWORD": "right\r\n"})


def test_a_terminal_is_asked_without_echo(cupack, key, tmp_path):
    add_cheap_password(key, "hunter2")
    tree = Package().write(tmp_path / "tree")
    command = [PROGRAM, "pack", tree, "-o", tmp_path / "dist", "--key", key.secret]
    child, terminal = pty.fork()
    if child == 0:
        os.execve(PROGRAM, command, environment({}))
    shown = os.read(terminal, 4096)
    assert b"Password" in shown
    os.write(terminal, b"hunter2\n")
    assert os.waitpid(child, 0)[1] == 0
    assert b"hunter2" not in os.read(terminal, 4096)
    os.close(terminal)


def test_the_variable_may_hold_the_key_and_is_never_shown(cupack, key, tmp_path):
    pack = ("pack", Package().write(tmp_path / "tree"), "-o", "dist")
    text = key.secret.read_text()
    for value in (key.secret, text, text.splitlines()[1]):
        assert cupack.json(*pack, env={"CUPACK_SECRET_KEY": value})["signer"] == key.text
    line = text.splitlines()[1]
    encoded = base64.b64encode(text.encode()).decode()
    for mangled in (text[:-9], line[3:], encoded, f"-{line}.", line[60:130], f"a/{line}.key"):
        shown = cupack(*pack, env={"CUPACK_SECRET_KEY": mangled}, code=2).stderr
        shown += cupack("verify", "tree", f"--pubkey={mangled}", code=2).stderr
        assert mangled[-60:-30] not in shown


@pytest.mark.parametrize("form", SAVED_AS)
def test_keys_as_people_save_them(cupack, key, form):
    clean = archive_of(release(cupack, Package(), key, output="clean"))
    for path in (key.secret, key.public):
        path.write_bytes(SAVED_AS[form](path.read_text()))
    archive = archive_of(release(cupack, Package(), key))
    assert archive.read_bytes() == clean.read_bytes()
    cupack("verify", archive, "--pubkey", key.public)


def test_the_wrong_kind_of_key_is_named(cupack, key, tmp_path):
    tree = Package().write(tmp_path / "tree")
    assert "public key, not" in cupack("pack", tree, "-o", "d", "--key", key.public, code=2).stderr
    assert "secret key, not" in cupack("verify", tree, "--pubkey", key.secret, code=2).stderr
    assert "none.pub" in cupack("verify", tree, "--pubkey", "none.pub", code=2).stderr
    assert "none.key" in cupack("pack", tree, "-o", "d", "--key", "none.key", code=2).stderr
    key.public.write_text(key.public.read_text() * 2)
    assert "not one minisign" in cupack("verify", tree, "--pubkey", key.public, code=2).stderr


@pytest.mark.parametrize("at", [0, 2, 4, 62, 93, 94, 125])
def test_a_damaged_secret_key_signs_nothing(cupack, key, tmp_path, at):
    data = bytearray(payload(key.secret))
    data[at] ^= 1
    store(key.secret, data)
    cupack("pack", Package().write(tmp_path / "tree"), "-o", "dist", "--key", key.secret, code=2)


def test_a_key_cannot_demand_endless_work(cupack, key, tmp_path):
    data = payload(key.secret)
    store(key.secret, b"EdScB2" + bytes(32) + struct.pack("<QQ", 1 << 60, 1 << 50) + data[54:])
    result = cupack("pack", Package().write(tmp_path / "t"), "-o", "d", "--key", key.secret, code=2)
    assert "too much time or memory" in result.stderr


def test_an_empty_secret_is_not_an_unsigned_release(cupack, tmp_path):
    pack = ("pack", Package().write(tmp_path / "tree"), "-o", "dist")
    said = cupack(*pack, env={"CUPACK_SECRET_KEY": ""}, code=2).stderr
    assert "CUPACK_SECRET_KEY is set, but empty" in said and not (tmp_path / "dist").exists()
