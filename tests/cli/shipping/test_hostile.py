"""Packages that a trusted key has signed, and that must be refused all the same."""

import resource
import shutil
import subprocess
import tarfile

import pytest
from support.harness import needs, run
from support.packages import (
    Package,
    archive_of,
    dump,
    listing,
    release,
    tar_entry,
    write_archive,
    zstd,
)

pytestmark = needs("minisign", "zstd")

TOP = "demo-1.0.0/"
MANIFEST = TOP + "share/cupack/demo/manifest.json"
IMAGE = "share/cupack/demo/sm_90/copy.fatbin"


def cap_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def signed(key, tmp_path):
    """The first two entries of an archive, for any manifest text."""

    def entries(text):
        (tmp_path / "m").write_bytes(text)
        run("minisign", "-S", "-s", key.secret, "-m", tmp_path / "m")
        signature = (tmp_path / "m.minisig").read_bytes()
        return [tar_entry(MANIFEST, text), tar_entry(MANIFEST + ".minisig", signature)]

    return entries


@pytest.fixture
def refused(cupack, key, install, tmp_path):
    """Asserts exit 3 with those words, under caps on memory and time, and with nothing written."""

    def check(entries, words):
        if entries is not None:
            write_archive(tmp_path / "bad.tar.zst", entries)
        before = listing(tmp_path)
        options = {"code": 3, "preexec_fn": cap_resources}
        assert words in cupack("verify", "bad.tar.zst", "--pubkey", key.public, **options).stderr
        assert words in install("bad.tar.zst", **options).stderr
        cupack("pack", "bad.tar.zst", "-o", "out", env={"TMPDIR": tmp_path}, **options)
        assert listing(tmp_path) == before

    return check


def body(package, without=None):
    return [tar_entry(TOP + p, data) for p, (_, data) in package.files().items() if p != without]


def test_these_tests_can_make_a_good_archive(signed, install, tmp_path):
    entries = signed(dump(Package().manifest())) + body(Package(), without=IMAGE)
    entries.append(tar_entry(TOP + IMAGE, Package().files()[IMAGE][1], mode=0o6777))
    install(write_archive(tmp_path / "good.tar.zst", entries), preexec_fn=cap_resources)
    assert (tmp_path / "prefix" / IMAGE).stat().st_mode & 0o7777 == 0o644


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("../escaped", "plain relative"),
        ("share/cupack/demo/../../../../escaped", "plain relative"),
        ("share/cupack/demo/\x1b[2J", "plain relative"),
        ("share/cupack/demo/é", "plain relative"),
        ("bin/ls", "own places"),
        ("include/stdio.h", "own places"),
        ("lib/libc.so.6", "own places"),
        ("share/cupack/demo2/manifest.json", "own places"),
        ("share/pkgconfig/other.pc", "own places"),
        ("share/cupack/demo/manifest.json.minisig", "cannot hold"),
        ("share/cupack/demo/inputs.lock/x", "folder is a file"),
        ("share/cupack/demo/.cupack-swap", "reserved"),
        ("share/cupack/demo/" + "n" * 256, "too long"),
    ],
)
def test_a_listed_file_out_of_place(signed, refused, path, words):
    package = Package(extra={path: ("common", b"x")})
    refused(signed(dump(package.manifest())) + body(package), words)


def test_an_absolute_path(signed, refused, tmp_path):
    path = str(tmp_path / "escaped")
    refused(signed(dump(Package(extra={path: ("dev", b"x")}).manifest())), "plain relative")
    refused([*signed(dump(Package().manifest())), tar_entry(path, b"x")], "plain relative")


@pytest.mark.parametrize(
    ("libdir", "path"), [("etc", "etc/x.so"), ("lib", "lib/systemd/x.service")]
)
def test_a_libdir_opens_no_other_door(signed, refused, libdir, path):
    package = Package(host={"libdir": libdir}, extra={path: ("host", b"x")})
    manifest = package.manifest()
    del manifest["parts"]["dev"]
    refused(signed(dump(manifest)), "the manifest lists")


BAD_ENTRIES = {
    "symlink": (tar_entry(TOP + IMAGE, type=tarfile.SYMTYPE, linkname="../inputs.lock"), "a link"),
    "hard link": (tar_entry(TOP + IMAGE, type=tarfile.LNKTYPE, linkname=MANIFEST), "a link"),
    "device": (tar_entry(TOP + IMAGE, type=tarfile.CHRTYPE), "a device"),
    "pipe": (tar_entry(TOP + IMAGE, type=tarfile.FIFOTYPE), "a device"),
    "dot dot": (tar_entry(TOP + "../escaped", b"x"), "plain relative"),
    "unlisted": (tar_entry(TOP + "share/cupack/demo/more", b"x"), "not listed"),
    "unlisted folder": (tar_entry(TOP + "bin", type=tarfile.DIRTYPE), "not listed"),
    "other top": (tar_entry("demo-1.0.1/" + IMAGE, b"x"), "not listed"),
    "second manifest": (tar_entry(MANIFEST, b"{}"), "not listed"),
    "duplicate": (body(Package())[0], "appears twice"),
    "a terabyte": (tar_entry(TOP + IMAGE, size=1 << 40), "the manifest says"),
    "other bytes": (tar_entry(TOP + IMAGE, Package().files()[IMAGE][1].upper()), "SHA-256"),
    "endless folders": (tar_entry(TOP, type=tarfile.DIRTYPE) * 3, "too many"),
}


@pytest.mark.parametrize("kind", BAD_ENTRIES)
def test_a_bad_entry(signed, refused, kind):
    entry, words = BAD_ENTRIES[kind]
    refused([*signed(dump(Package().manifest())), *body(Package(), without=IMAGE), entry], words)


def test_order_and_wholeness(signed, refused):
    head = signed(dump(Package().manifest()))
    refused(body(Package()) + head, "does not begin with a manifest")
    refused(head + body(Package(), without="include/demo/config.h"), "dev is incomplete")
    refused(head, "no part")
    refused(signed(dump(Package(name="other").manifest())), "another package")


def test_a_bomb_after_the_last_entry(signed, refused, tmp_path):
    path = write_archive(
        tmp_path / "bad.tar.zst", signed(dump(Package().manifest())) + body(Package())
    )
    path.write_bytes(path.read_bytes() + zstd(bytes(50_000_000)) * 2000)
    refused(None, "far more data")


def test_a_frame_that_asks_for_a_huge_window(signed, refused, tmp_path):
    stream = b"".join(signed(dump(Package().manifest())) + body(Package()))
    with open(tmp_path / "bad.tar.zst", "wb") as output:
        subprocess.run(["zstd", "-q", "--long=27"], input=stream, stdout=output, check=True)
    refused(None, "too much memory")


def with_sizes(*sizes):
    manifest = Package().manifest()
    for i, size in enumerate(sizes):
        manifest["parts"]["dev"]["files"][f"include/demo/{i}"] = {"sha256": "0" * 64, "size": size}
    return dump(manifest)


def with_kernel(text):
    return dump(Package().manifest()).replace(b'"target"', b'"kernels": [%s], "target"' % text)


BAD_MANIFESTS = {
    "deep": (lambda: b"[" * 100_000 + b"]" * 100_000, "not valid JSON"),
    "many values": (lambda: b"[" + b"0," * 5_000_000 + b"0]", "over the limit"),
    "duplicate key": (lambda: b'{"name": "x",' + dump(Package().manifest())[1:], "appears twice"),
    "duplicate key in a kernel": (lambda: with_kernel(b'{"name": "a", "name": "b"}'), "twice"),
    "half a parameter": (lambda: with_kernel(b'{"name": "a", "parameters": [[0]]}'), "lacks"),
    "newer schema": (lambda: dump({**Package().manifest(), "schema": 2}), "upgrade cupack"),
    "requires": (lambda: dump({**Package().manifest(), "requires": ["x"]}), "upgrade cupack"),
    "bad name": (lambda: dump({**Package().manifest(), "name": "../x"}), "not a valid name"),
    "huge file": (lambda: with_sizes(1 << 62), "over the limit"),
    "huge total": (lambda: with_sizes(*[15_000_000_000] * 5), "over the limit"),
    "negative size": (lambda: with_sizes(-1), "cannot use the manifest"),
}


@pytest.mark.parametrize("kind", BAD_MANIFESTS)
def test_a_bad_manifest(signed, refused, kind):
    make, words = BAD_MANIFESTS[kind]
    refused(signed(make()), words)


def test_a_huge_manifest_or_signature_is_not_read(refused):
    refused([tar_entry(MANIFEST, size=1 << 33)], "over the limit of 128")
    refused([tar_entry(MANIFEST, b"{}"), tar_entry(MANIFEST + ".minisig", size=1 << 30)], "limit")


def test_another_package_or_version_under_the_expected_name(cupack, key, install, prefix, tmp_path):
    old = release(cupack, Package(version="1.0"), key)
    new = release(cupack, Package(version="1.0.1"), key)
    assert "'other' was asked for" in install(old, "--expect", "other", code=3).stderr
    assert "'1.0.1' was asked for" in install(old, "--expect", "demo=1.0.1", code=3).stderr
    shutil.copy(archive_of(old), archive_of(new))
    for package in (new, archive_of(new)):
        assert "named as another release" in install(package, code=3).stderr
    shutil.copy(archive_of(release(cupack, Package(name="other"), key)), archive_of(new))
    for package in (new, archive_of(new)):
        install(package, code=3)
    assert not prefix.exists()
    install(shutil.copy(archive_of(old), tmp_path / "demo-1.0 (1).tar.zst"), "--expect", "demo=1.0")


def test_an_index_cannot_name_other_files(cupack, key, install):
    index = release(cupack, Package(), key)
    index.write_text(index.read_text().replace("1.0.0.tar.zst", "1.0.0/../../x.tar.zst"))
    assert "is no file of" in install(index, code=3).stderr
