"""cupack_link and its cache, on the stand-in driver."""

import os
import stat

import pytest
from support.harness import write
from support.loading import CALLER_PTX, TWICE_PTX, driver_log, ok, refused

BOTH = "input caller.ptx input twice.ptx"
OPEN = "set unsigned 1 open ./tree"


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    write(tmp_path, {"caller.ptx": CALLER_PTX, "twice.ptx": TWICE_PTX})


def cache_of(folder):
    return folder / "cache" / f"link-{os.geteuid()}"


def test_a_second_process_gets_the_cubin_and_log_from_the_cache(calls, tmp_path):
    first, context = calls(BOTH, "set flags 8", "link -1", "context")
    cubin = (tmp_path / "linked.cubin").read_bytes()
    (second,) = calls(BOTH, "set flags 8", "link -1")
    assert (ok(first)["cached"], ok(second)["cached"], context["handle"]) == (False, True, 0)
    assert first["milliseconds"] > 0
    assert first["link_log"] == second["link_log"] == "info    : 0 bytes gmem"
    assert cubin.startswith(b"\x7fELF")
    assert (tmp_path / "linked.cubin").read_bytes() == cubin
    steps = driver_log(tmp_path, "retain", "link", "release")
    assert steps == ["retain 0", "link compute_75 compute_75", "release 0"]


def test_inputs_options_gpu_and_driver_are_all_in_the_key(calls, tmp_path):
    def cached(*steps, **settings):
        return ok(calls(BOTH, *steps, "link 0", **settings)[0])["cached"]

    assert [cached(), cached()] == [False, True]
    for change in ["set registers 32", "set flags 2", "set flags 4", "set cache elsewhere"]:
        assert [cached(change), cached(change)] == [False, True]
    assert [cached("set flags 1"), cached(gpus="8.6"), cached(version=13020)] == [False] * 3
    write(tmp_path, {"twice.ptx": TWICE_PTX.replace("add", "sub")})
    assert not cached()


def test_the_cache_is_private_and_is_ignored_if_it_is_not(calls, tmp_path):
    calls(BOTH, "link 0")
    (entry,) = cache_of(tmp_path).iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]
    entry.chmod(0o666)
    assert [ok(reply)["cached"] for reply in calls(BOTH, "link 0", "link 0")] == [False, True]
    entry.parent.chmod(0o777)
    assert [ok(reply)["cached"] for reply in calls(BOTH, "link 0", "link 0")] == [False, False]


def test_a_damaged_entry_or_an_unusable_folder_is_a_miss(calls, tmp_path):
    calls(BOTH, "link 0")
    (entry,) = cache_of(tmp_path).iterdir()
    whole = entry.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, 20, 48, 200)]
    for damaged in [b"", whole[:10], whole[:48], whole[:-1], *flipped]:
        entry.write_bytes(damaged)
        assert not ok(calls(BOTH, "link 0")[0])["cached"]
        assert entry.read_bytes() == whole
    assert not ok(calls(BOTH, "set cache twice.ptx/cache", "link 0")[0])["cached"]
    ok(calls(BOTH, "link 0", env=dict.fromkeys(["CUPACK_CACHE_DIR", "XDG_CACHE_HOME", "HOME"]))[0])


def test_an_input_given_twice_is_linked_once(calls, tmp_path):
    write(tmp_path, {"again.ptx": TWICE_PTX.encode() + b"\0"})
    ok(calls(BOTH, "input twice.ptx input again.ptx", "link 0")[0])
    assert driver_log(tmp_path, "link") == ["link compute_75 compute_75"]


def test_a_missing_symbol_is_named_and_nothing_is_cached(calls, tmp_path):
    (reply,) = calls("input caller.ptx", "link 0")
    refused(reply, "LINK", "Undefined reference to 'twice'")
    assert ("'twice'" in reply["log"], reply["driver_code"]) == (True, 300)
    assert not cache_of(tmp_path).exists()


def test_bad_inputs_are_named(calls, tmp_path):
    write(tmp_path, {"notes.txt": "hello", "new.ptx": TWICE_PTX.replace("sm_75", "sm_100")})
    refused(calls("input notes.txt", "link 0")[0], "ARGUMENT", "'notes.txt'", "not a fatbin")
    refused(calls("input new.ptx", "link 0")[0], "LINK", "'new.ptx'", "NO_BINARY_FOR_GPU")
    refused(calls(BOTH, "set flags 4096", "link 0")[0], "ARGUMENT", "update libcupack")


def test_a_relocatable_module_gives_its_best_image_that_the_driver_takes(calls, sample, tmp_path):
    sample("90,compute_80", ["caller", "one"])
    steps = [OPEN, "input @caller input @caller input twice.ptx", "set flags 1", "link 0"]
    ok(calls(*steps)[1])
    ok(calls(*steps, refuse="sm_90=209")[1])
    assert driver_log(tmp_path, "link") == ["link sm_90 compute_75", "link compute_80 compute_75"]
    refused(calls(*steps, gpus="7.5")[1], "NO_IMAGE", "'caller'", "compute_80 is PTX for")
    refused(calls(OPEN, "input @one", "link 0")[1], "ARGUMENT", "already linked", "relocatable")
