"""cupack_open and cupack_open_embedded: finding a package, and refusing the wrong one."""

import json
import shutil

import pytest
from support.harness import needs, run
from support.loading import (
    CALLS,
    driver_log,
    needs_no_driver,
    ok,
    refused,
    run_calls,
    sign_and_install,
    stand_in,
)

UNSIGNED = "set unsigned 1"
OWN = "share/cupack/sample"


def test_a_tree_or_its_own_folder_opens_and_describes_itself(calls, sample):
    sample("90", ["two", "one"])
    for reply in calls(UNSIGNED, "open ./tree", f"open tree/{OWN}/", "set folder tree", "open ."):
        assert (ok(reply)["name"], reply["version"], reply["abi"]) == ("sample", "1.2.0", 3)
        assert reply["modules"] == ["one", "two"]


@pytest.mark.parametrize("opening", ["open ./prefix", "memory prefix sample"])
def test_the_signature_name_and_abi_are_enforced(calls, sample, cupack, tmp_path, opening):
    key = sign_and_install(cupack, sample("90"), "prefix")
    cupack("keygen", "other")
    other = ("set", "key", (tmp_path / "other.pub").read_text())
    trusted = ("set", "key", key.splitlines()[1])

    refused(calls(opening)[0], "ARGUMENT", "no key", "allow_unsigned")
    refused(calls("set key junk", opening)[0], "ARGUMENT", "keys[0]", "minisign")
    refused(calls(other, UNSIGNED, opening)[0], "UNTRUSTED", "not trusted")
    ok(calls(other, trusted, "set name sample", "set abi 3", opening)[0])
    refused(calls(trusted, "set abi 0", opening)[0], "MISMATCH", "'3'", "'0'")
    refused(calls(trusted, "set name simple", opening)[0], "MISMATCH", "'simple'")

    manifest = tmp_path / "prefix" / OWN / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"abi": 3', '"abi": 4'))
    refused(calls(trusted, opening)[0], "UNTRUSTED", "does not match")
    manifest.with_suffix(".json.minisig").unlink()
    refused(calls(trusted, opening)[0], "UNTRUSTED", "not signed")


def test_a_name_is_looked_for_in_order_and_another_abi_is_passed_over(calls, sample, tmp_path):
    sample("90", output="old", abi=2)
    sample("90", output="new")
    path = {"CUPACK_PATH": "nowhere::old:new"}
    steps = ["open sample", "set abi 3", "open sample", "set abi 4", "open sample"]
    first, third, none = calls(UNSIGNED, *steps, env=path)
    assert (ok(first)["abi"], ok(third)["abi"]) == (2, 3)
    refused(none, "MISMATCH", "old/share")
    assert ok(calls(UNSIGNED, "set search new", "open sample", env=path)[0])["abi"] == 3
    ok(calls(UNSIGNED, "open sample", env={"XDG_DATA_DIRS": f"{tmp_path}/new/share/"})[0])

    (tmp_path / "old" / OWN / "manifest.json").write_text("{")
    refused(calls(UNSIGNED, "open sample", env=path)[0], "UNTRUSTED", "old/share")


def test_a_program_finds_the_package_in_its_own_prefix(sample, tmp_path):
    program = sample("90") / "bin" / "calls"
    program.parent.mkdir()
    shutil.copy(CALLS, program)
    library = {"LD_LIBRARY_PATH": CALLS.parents[2] / "generator/libcupack/library"}
    ok(run_calls(program, tmp_path, [UNSIGNED, "open sample"], library)[0])


def test_what_is_no_package_is_explained(calls, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.tar.zst").write_text("")
    steps = ["open absent", "open empty", "open ./empty", "open ./a.tar.zst", "memory empty x"]
    name, bare, empty, archive, memory = calls(UNSIGNED, *steps)
    refused(name, "NOT_FOUND", "/usr/local", "CUPACK_PATH")
    refused(bare, "NOT_FOUND", "'./empty'")
    refused(empty, "NOT_FOUND", "holds no package")
    refused(archive, "NOT_FOUND", "cupack install")
    refused(memory, "ARGUMENT", "'files'")


def test_opening_reads_no_image_and_survives_a_change_of_folder(calls, sample, tmp_path):
    tree = sample("90", ["one", "two"])
    (tree / OWN / "sm_90/two.fatbin").write_bytes(b"")
    opened, one = calls(UNSIGNED, "open ./tree", "set folder /", "library one 0")
    ok(opened)
    ok(one)
    assert driver_log(tmp_path, "load") == ["load sm_90"]


@pytest.mark.parametrize("opening", ["open ./tree", "memory tree sample"])
@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_a_damaged_image_is_final(calls, sample, tmp_path, opening, damage):
    image = sample("90,compute_80", ["one", "two"]) / OWN / "sm_90/one.fatbin"
    data = image.read_bytes()
    image.write_bytes(data[:-1] + bytes([data[-1] ^ 1]) if damage == "flip" else data[:100])
    if damage == "remove":
        image.unlink()
    _, library, as_bytes = calls(UNSIGNED, opening, "library one 0", "image one 90 0")
    refused(library, "UNTRUSTED", "sm_90/one.fatbin")
    refused(as_bytes, "UNTRUSTED")
    assert driver_log(tmp_path, "load") == []


def test_an_image_that_was_cut_before_it_was_listed_never_reaches_the_driver(calls, sample):
    tree = sample("90")
    path = f"{OWN}/sm_90/one.fatbin"
    (tree / path).write_bytes((tree / path).read_bytes()[:200])
    manifest = json.loads((tree / OWN / "manifest.json").read_text())
    digest = run("sha256sum", tree / path).stdout.split()[0]
    manifest["parts"]["sm_90"]["files"][path] = {"sha256": digest, "size": 200}
    (tree / OWN / "manifest.json").write_text(json.dumps(manifest))
    refused(calls(UNSIGNED, "open ./tree", "library one 0")[1], "UNTRUSTED", "cannot load")


def test_an_image_is_read_once(calls, sample):
    sample("90")
    emptied = f"set emptied tree/{OWN}/sm_90/one.fatbin"
    steps = ["image one 90 0", emptied, "image one 90 0", "kernel one run 0"]
    _, first, again, kernel = calls(UNSIGNED, "open ./tree", *steps)
    assert ok(first)["address"] == ok(again)["address"]
    ok(kernel)


def test_a_module_that_the_build_left_out_is_explained(calls, sample):
    manifest = sample("90") / OWN / "manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "absent_modules": ["two"]}))
    opened, absent = calls(UNSIGNED, "open ./tree", "library two 0")
    assert opened["modules"] == ["one"]
    refused(absent, "NOT_FOUND", "left out when the package was built")


def test_wrong_calls_are_refused(calls, sample):
    sample("90")
    _, *wrong, unknown_option, newer_header = calls(UNSIGNED, "open ./tree", "misuse ./tree")
    assert [reply["status"] for reply in wrong] == ["CUPACK_ERROR_ARGUMENT"] * 14
    refused(unknown_option, "ARGUMENT", "update libcupack")
    ok(newer_header)


@needs_no_driver
def test_everything_but_loading_works_without_a_driver(calls, sample, tmp_path):
    tree = sample("90")
    steps = [UNSIGNED, "open ./tree", "image one 90 0", "kernel one run -1", "library one 0"]
    _, image, *loads = calls(*steps, env={"LD_LIBRARY_PATH": None})
    assert ok(image)["target"] == "sm_90"
    assert (tmp_path / "image.bin").read_bytes() == (tree / OWN / "sm_90/one.fatbin").read_bytes()
    for reply in loads:
        refused(reply, "NO_DRIVER", "libcuda.so.1", "install the driver")


@needs("pkg-config")
def test_pkg_config_leads_to_a_tree_that_was_moved(sample, cupack, tmp_path):
    key = sign_and_install(cupack, sample("90"), "prefix")
    moved = (tmp_path / "prefix").rename(tmp_path / "with a space")
    env = {"PKG_CONFIG_PATH": moved / "share/pkgconfig"}
    folder = run("pkg-config", "--variable=kerneldir", "sample", env=env).stdout.strip()
    steps = [("set", "key", key), ("open", folder.replace("\\ ", " ")), "kernel one run 0"]
    ok(run_calls(CALLS, tmp_path, steps, stand_in(tmp_path))[1])
