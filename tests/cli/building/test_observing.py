"""The observer: it sees what strace sees, and a build is right where it sees nothing."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support.building import KERNEL, build, project
from support.harness import BUILD, PROGRAM, TOOLKITS, needs, run, snapshot, write

pytestmark = needs("nvcc")

SCCACHE = Path(os.environ.get("CUPACK_TEST_SCCACHE", "none"))
HOST = '[[module]]\nname = "k"\nkind = "static"\nsources = ["k.cpp"]\ninclude = ["a", "b"]'
FILES = {"k.cpp": "#include <v.h>\nint f() { return V; }\n", "b/v.h": "#define V 1\n"}
CALL = re.compile(r'(\d+) +(\w+)\((?:(?:AT_FDCWD|\d+)<([^>]*)>, )?"([^"]+)"(.*)')
# The dynamic loader and libc read these for themselves.
LEFT_OUT = re.compile(r"/(proc|sys|dev)/|/etc/(ld\.so\.|localtime)|.*/(locale|gconv|zoneinfo)\b")


def paths_in_trace(trace, folder):
    """(call, path) for each path that the programs used once they were loaded."""
    lines = trace.splitlines()
    own, loading = lines[0].split()[0], set()
    for process, call, start, path, rest in (m.groups() for m in map(CALL.match, lines) if m):
        is_plugin = re.search(r"\.so[.\d]*$", path) and "O_RDONLY|O_CLOEXEC" in rest
        if process == own or call in ("unlink", "getcwd", "chmod", "rename"):
            continue
        if call == "execve" and "ENOENT" not in rest:
            loading.add(process)
        elif re.fullmatch(r"/proc/\d+/fd/\d+", path) and "O_RDWR" in rest:
            loading.discard(process)  # The observer opens its log.
        elif process not in loading and not is_plugin and not LEFT_OUT.match(path):
            yield call, os.path.join(start or folder, path)


def assert_observer_agrees_with_strace(folder, program, *arguments):
    trace = folder / "trace"
    strace = ["strace", "-f", "-y", "-qq", "-s4096", "-e", "trace=%file", "-o", trace]
    command = [BUILD / "tests/unit/os/observe", shutil.which(program), *arguments]
    seen = set(run(*strace, *command, cwd=folder, env={"TMPDIR": folder}).stdout.splitlines())
    # realpath() asks the kernel about each folder on the way, by a path without links.
    real = {Path(os.path.realpath(path)) for path in seen}
    on_the_way = real | {folder for path in seen for folder in Path(path).parents}
    on_the_way = {Path(os.path.realpath(path)) for path in on_the_way}
    on_the_way |= {folder for path in on_the_way for folder in path.parents}
    traced = set(paths_in_trace(trace.read_text(), folder))
    missed = {
        (call, path)
        for call, path in traced
        if path not in seen
        and not (call in ("readlink", "faccessat2") and Path(os.path.realpath(path)) in on_the_way)
    }
    assert not missed
    assert len(traced) > 5
    return seen


@needs("strace")
@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
def test_the_observer_sees_what_strace_sees_of_a_host_compiler(tmp_path, compiler):
    files = {"blob": "1", "b/s.inc": '.incbin "blob"\n', "s.s": '.include "s.inc"\n', "a/x": ""}
    write(tmp_path, {**FILES, **files, "k.cpp": "#include <vector>\n" + FILES["k.cpp"]})
    for arguments, wanted in [
        (["-E", "-Ia", "-Ib", "k.cpp", "-o", "k.ii"], "a/v.h"),
        (["-c", "-fPIC", "-Ia", "-Ib", "k.cpp"], "b/v.h"),
        (["-c", "-Ib", "s.s"], "blob"),
        (["-shared", "-La", "k.o", "-lm", "-o", "k.so"], "a/libm.so"),
    ]:
        seen = assert_observer_agrees_with_strace(tmp_path, compiler, *arguments)
        assert str(tmp_path / wanted) in map(os.path.normpath, seen)


@needs("strace")
@pytest.mark.parametrize("nvcc", ["nvcc", *(str(folder / "bin/nvcc") for folder in TOOLKITS)])
def test_the_observer_sees_what_strace_sees_of_a_toolkit(tmp_path, nvcc):
    write(tmp_path, {**FILES, "k.cu": "#include <v.h>\n" + KERNEL})
    arguments = ["-ccbin", shutil.which("g++"), "-shared", "-rdc=true", "-Xcompiler=-fPIC", "-G"]
    seen = assert_observer_agrees_with_strace(tmp_path, nvcc, *arguments, "-Ib", "k.cu")
    assert {"cicc", "ptxas", "nvlink", "as", "v.h"} <= {Path(path).name for path in seen}


def assert_right_after_a_header_appears(cupack, tmp_path, *options, notes, env=None):
    source = project(tmp_path / "src", FILES, body=HOST)
    for header in ("b/v.h", "a/v.h"):
        write(source, {header: f"#define V {ord(header[0])}\n"})
        built = build(cupack, *options, env=env)
        assert built.stderr.count("cannot observe") == notes and "warning" not in built.stderr
        code = run("objdump", "-d", tmp_path / "out/lib/libk.a").stdout
        assert hex(ord(header[0])) in code
    again = build(cupack, *options, env=env)
    assert again.steps == ({"host": 1} if notes else {})
    return built


def test_a_static_compiler_is_not_trusted(cupack, tmp_path):
    real = shutil.which("g++")
    text = f'int main(int n, char** words) {{ words[0] = "{real}"; execv(words[0], words); }}'
    run("gcc", "-static", "-includeunistd.h", "-xc", "-", "-o", tmp_path / "g++", input=text)
    built = assert_right_after_a_header_appears(cupack, tmp_path, "--ccbin", "./g++", notes=1)
    assert "static" in built.stderr


@needs("ccache")
def test_ccache_behind_a_wrapper_does_not_answer_for_the_compiler(cupack, tmp_path):
    write(tmp_path, {"g++": f'#!/bin/sh\nexec ccache {shutil.which("g++")} "$@"\n'})
    env = {"CCACHE_DIR": tmp_path / "ccache"}
    assert_right_after_a_header_appears(cupack, tmp_path, "--ccbin", "./g++", notes=0, env=env)


@pytest.mark.skipif(not SCCACHE.exists(), reason="needs sccache")
def test_a_wrapper_that_hands_work_to_a_daemon_is_not_trusted(cupack, tmp_path):
    write(tmp_path, {"g++": f'#!/bin/sh\nexec {SCCACHE} {shutil.which("g++")} "$@"\n'})
    env = {"SCCACHE_DIR": tmp_path / "sccache", "SCCACHE_SERVER_UDS": tmp_path / "s"}
    try:
        assert_right_after_a_header_appears(cupack, tmp_path, "--ccbin", "./g++", notes=1, env=env)
    finally:
        run(SCCACHE, "--stop-server", env=env, code=None)


def test_a_users_own_preload_still_works(cupack, tmp_path):
    text = f"""__attribute__((constructor)) void hello(int count, char** words) {{
        FILE* log = fopen("{tmp_path}/programs", "a"); fputs(words[0], log); fclose(log); }}"""
    library = tmp_path / "hello.so"
    run("gcc", "-shared", "-fPIC", "-includestdio.h", "-xc", "-", "-o", library, input=text)
    assert_right_after_a_header_appears(cupack, tmp_path, notes=0, env={"LD_PRELOAD": library})
    assert "cc1plus" in (tmp_path / "programs").read_text()


@needs("unshare")
def test_the_cache_and_the_temporary_folder_need_not_allow_programs(cupack, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mkdir -p noexec; mount -t tmpfs -o noexec none noexec"
    if run(*private, mount, cwd=tmp_path, code=None).returncode:
        pytest.skip("needs the right to mount")
    project(tmp_path / "src", FILES, body=HOST)
    command = f"TMPDIR=$PWD/noexec {PROGRAM} build src --cache-dir noexec/cache --json -o"
    result = run(*private, f"{mount}; {command} first >/dev/null; {command} out", cwd=tmp_path)
    assert not any(json.loads(result.stdout)["steps_run"].values())
    assert "cannot observe" not in result.stderr
    build(cupack, out="plain")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "plain")


def test_without_observing_the_package_is_the_same(cupack, tmp_path):
    body = (
        '[[module]]\nname = "s"\nkind = "shared"\nsources = ["k.cu", "k.cpp"]\nrdc = true\n'
        'include = ["a", "b"]\nhost-flags = ["@words"]'
    )
    source = project(tmp_path / "src", {**FILES, "k.cu": KERNEL, "words": "-O1"}, body=body)
    off = {"CUPACK_OBSERVE": 0}
    first = build(cupack, "--depfile", "deps", "--stamp", "stamp", out="unobserved", env=off)
    assert first.stderr.count("CUPACK_OBSERVE is 0") == 1
    assert str(source / "b") in first.receipt["inputs"]["folders"]
    assert "cicc" not in build(cupack, "--cache-only", out="unobserved", env=off).steps
    observed = build(cupack)
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "unobserved")
    lock = observed.stored("inputs.lock")
    assert lock["revision"] == 2 and {"words", "b/v.h"} <= set(lock["files"])
    write(source, {"k.cu": KERNEL.replace("1", "2")})
    build(cupack, "--cache-only", env=off, code=1)
