"""What is rebuilt after a change, and what is not."""

import os
import shutil

import pytest
from support.building import KERNEL, build, plain_nvcc, project, script, toolkit
from support.harness import PROGRAM, needs, run, snapshot, write

pytestmark = needs("nvcc")
USES_VALUE = '#include "v.h"\nextern "C" __global__ void k(int* p) { *p = V; }\n'


def test_nothing_to_do_rewrites_nothing(cupack, tmp_path):
    project(tmp_path / "src")
    first = build(cupack)
    times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    again = build(cupack)
    assert again.steps == {} and again.rows["k", "sm_80"]["status"] == "cached"
    assert again.rows["k", "sm_80"]["inputs_hash"] == first.rows["k", "sm_80"]["inputs_hash"]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == times


@needs("strace")
def test_a_moved_checkout_is_all_hits_and_starts_no_program(cupack, tmp_path):
    project(tmp_path / "src", {"k.cu": USES_VALUE, "inc/v.h": "#define V 1"}, build="include='inc'")
    build(cupack)
    shutil.move(tmp_path / "src", tmp_path / "moved")
    trace = ["strace", "-f", "-e", "trace=execve", "-o", "trace"]
    run(*trace, PROGRAM, "build", "moved", "-o", "other", env=cupack.env, cwd=tmp_path)
    assert snapshot(tmp_path / "other") == snapshot(tmp_path / "out")
    assert (tmp_path / "trace").read_text().count("execve(") == 1


def test_a_toolkit_in_another_place_hits_the_same_entries(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack)
    assert build(cupack, "--nvcc", toolkit(tmp_path / "cuda"), out="other").steps == {}
    assert snapshot(tmp_path / "other") == snapshot(tmp_path / "out")


def test_work_stops_where_an_edit_does(cupack, tmp_path):
    text = '#include "all.h"\n#if __CUDA_ARCH__ >= 900\n#include "new.h"\n#endif\n' + KERNEL
    files = {"k.cu": text, "all.h": "struct A;\n", "new.h": ""}
    source = project(tmp_path / "src", files, targets="[80, 90]")
    build(cupack)

    write(source, {"all.h": "// A comment.\n" * 20 + "struct A; /* more */\n"})
    comment = build(cupack)
    assert comment.steps == {"preprocess": 2} and not comment.built
    assert comment.reason().startswith("'all.h' changed")

    write(source, {"new.h": "__device__ int extra = 4;\n"})
    header = build(cupack, "--explain")
    assert header.built == [("k", "sm_90")] and header.steps["preprocess"] == 1
    assert "k sm_90 built: 'new.h' changed" in header.stderr

    write(source, {"k.cu": text.replace("#endif", "__device__ int more = 1;\n#endif")})
    assert build(cupack).built == [("k", "sm_90")]

    flag = build(cupack, "--flag", "-Xptxas=-O1")
    assert flag.steps == {"ptxas": 2, "fatbinary": 2}
    assert flag.reason() == "'-Xptxas=-O1' was added"

    assert build(cupack, "-DUNUSED").steps == {"preprocess": 2}
    write(source, files)
    assert build(cupack).steps == {}


def test_same_size_and_an_older_time_is_still_a_change(cupack, tmp_path):
    source = project(tmp_path / "src", {"k.cu": USES_VALUE, "v.h": "#define V 1"})
    build(cupack)
    for value, age in [(2, 0), (3, 10**9)]:
        before = (source / "v.h").stat()
        (source / "v.h").write_text(f"#define V {value}")
        os.utime(source / "v.h", ns=(before.st_atime_ns, before.st_mtime_ns - age))
        assert build(cupack).image() == plain_nvcc(source, "k.cu")


def test_variables_and_options_files_are_inputs(cupack, tmp_path):
    files = {
        "k.cu": "__global__ void k(int* p) { *p = V; }",
        "nvcc.txt": "-DV=1",
        "gcc.txt": "-DV=3",
    }
    source = project(tmp_path / "src", files)
    images = [build(cupack, "--flag=--options-file=nvcc.txt").image()]
    write(source, {"nvcc.txt": "-DV=2"})
    changed = build(cupack, "--flag=--options-file=nvcc.txt")
    assert changed.reason() == "'-DV=2' was added, '-DV=1' was removed"
    images += [changed.image(), build(cupack, "--flag=-Xcompiler=@gcc.txt").image()]
    write(source, {"gcc.txt": "-DV=4"})
    images.append(build(cupack, "--flag=-Xcompiler=@gcc.txt").image())
    images += [build(cupack, env={"NVCC_APPEND_FLAGS": f"-DV={v}"}).image() for v in (5, 6)]
    assert len(set(images)) == 6


def test_a_variable_cannot_override_the_target(cupack, tmp_path):
    project(tmp_path / "src")
    built = build(cupack, env={"NVCC_APPEND_FLAGS": "-arch=sm_90"}, code=2)
    assert "'-arch=sm_90' in NVCC_APPEND_FLAGS" in built.stderr and "--targets" in built.stderr


def test_only_sources_that_use_the_time_depend_on_it(cupack, tmp_path):
    modules = '[[module]]\nkind = "ptx"\nsources = ["*.cu"]'
    project(
        tmp_path / "src", {"k.cu": KERNEL, "t.cu": "__device__ char s[] = __DATE__;"}, body=modules
    )
    build(cupack, env={"SOURCE_DATE_EPOCH": 0})
    assert build(cupack, env={"SOURCE_DATE_EPOCH": 0}, out="again").steps == {}
    later = build(cupack, env={"SOURCE_DATE_EPOCH": 10**9})
    assert later.built == [("t", "compute_80")] and later.steps["preprocess"] == 1
    assert ", ".join(map(str, b"Sep  9 2001")).encode() in later.image("t", "compute_80")
    assert build(cupack).built == [("t", "compute_80")]


@pytest.mark.parametrize("tool", ["host", "cicc"])
def test_an_edit_during_the_compile_gives_the_edited_result(cupack, tmp_path, tool):
    source = project(tmp_path / "src", {"k.cu": USES_VALUE, "v.h": "#define V 1"})
    edit = f"mkdir '{tmp_path}/once' 2>/dev/null && echo '#define V 2' > '{source}/v.h'"
    if tool == "cicc":
        options = ["--nvcc", toolkit(tmp_path / "cuda", cicc=script("cicc", edit))]
    else:  # After the preprocessor has read it.
        text = f'#!/bin/sh\ng++ "$@" || exit\ncase "$*" in *k.cu*) {edit};; esac\nexit 0\n'
        options = ["--ccbin", write(tmp_path, {"g++": text}) / "g++"]
    built = build(cupack, *options)
    assert "'v.h' changed during the build" in built.stderr
    assert built.image() == plain_nvcc(source, "k.cu")
    write(source, {"v.h": "#define V 1"})
    assert build(cupack, *options).image() == plain_nvcc(source, "k.cu")


def test_a_damaged_or_missing_output_is_made_again(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack)
    good = snapshot(tmp_path / "out")
    for name, data in good.items():
        (tmp_path / "out" / name).write_bytes(b"\0" * len(data))
        assert build(cupack).steps == {}
        (tmp_path / "out" / name).unlink()
        assert build(cupack).steps == {}
        assert snapshot(tmp_path / "out") == good, name
