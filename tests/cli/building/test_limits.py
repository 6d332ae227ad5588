"""Input past a limit, odd names, and the state in which a parent may start the program."""

import os
import resource
import signal
import subprocess

import pytest
from support.building import KERNEL, build, project
from support.harness import PROGRAM, needs, run, write

PACKAGE = '[package]\nname = "p"\nversion = "1"\n'
PTX = ".version 8.0\n.target sm_80\n.visible .entry k() { ret; }\n"
PREBUILT = PACKAGE + '[[module]]\nname = "m"\nprebuilt = "k.ptx"\n'


def build_after(cupack, prepare, *options):
    """Builds src/ in a process that calls `prepare` first."""
    env = {name: str(value) for name, value in {**os.environ, **cupack.env}.items()}
    command = [PROGRAM, "build", "src", "-o", "out", *options]
    return subprocess.run(
        command, cwd=cupack.folder, env=env, preexec_fn=prepare, capture_output=True, text=True
    )


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("metadata" + ".a" * 100_000 + " = 1", "nested more than 64 deep"),
        ("metadata.x = " + "[" * 63 + "]" * 63, "nested more than 64 deep"),
        ("metadata.x = [" + "1," * 7_000_000 + "]", "more than 4000000 values"),
        ('[[module]]\nsources = ["' + "*/" * 30 + '*.cu"]', "in more than 1000 ways"),
        ('[[module]]\nsources = ["' + "**/d/" * 12 + '*.cu"]', "*.cu"),
    ],
    ids=["key", "lists", "values", "links", "stars"],
)
def test_a_recipe_past_a_limit_is_refused_cheaply(cupack, tmp_path, text, words):
    source = write(tmp_path / "src", {"cupack.toml": PACKAGE + text, "d/" * 40 + "x": ""})
    for name in "abc":
        (source / name).symlink_to(".")
    result = build_after(cupack, cap_memory_and_time)
    assert result.returncode == 2 and words in result.stderr


@needs("nvcc")
def test_it_builds_whatever_state_it_inherits(cupack, tmp_path):
    def leave_a_mess():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (10, 64))
        os.close(0)
        os.close(1)

    project(tmp_path / "src", {f"k{i}.cu": KERNEL.replace("1", str(i)) for i in range(2)})
    result = build_after(cupack, leave_a_mess, "-j8")
    assert result.returncode == 0 and "2 built" in result.stderr, result.stderr


def test_a_value_that_is_replaced_gets_a_warning(cupack, tmp_path):
    write(tmp_path / "src", {"cupack.toml": PREBUILT, "k.ptx": PTX})
    options = "-o lost --output out -j2 -j2 -DA=1 -DB=1 -DB=1 -DA=2 --flag=-O1 --flag=-O2"
    said = cupack("build", "src", *options.split()).stderr.splitlines()
    assert [line for line in said if "more than once" in line] == [
        "cupack: warning: --output is given more than once; only the last value is used",
        "cupack: warning: --define A is given more than once; only the last value is used",
    ]
    assert (tmp_path / "out").exists() and not (tmp_path / "lost").exists()


@pytest.mark.parametrize("tool", [pytest.param(t, marks=needs(t)) for t in ("make", "ninja")])
@pytest.mark.parametrize("name", ["kernels (1)", "100% [new]", "caf\udce9 $x #1"])
def test_a_build_system_follows_sources_in_an_oddly_named_folder(cupack, tmp_path, tool, name):
    recipe = PREBUILT.replace("[[", 'headers = ["*.h"]\n[[')
    source = write(tmp_path / name, {"cupack.toml": recipe, "k.ptx": PTX, "a.h": "", "b.h": ""})
    command = f'{PROGRAM} build "$$SOURCE" -o out --stamp s --depfile s.d 2>/dev/null; echo >> runs'
    rules = {
        "Makefile": f"s:\n\t@{command}\n-include s.d\n".encode(),
        "build.ninja": f"rule c\n command = {command}\n depfile = s.d\nbuild s: c\n",
    }
    folder = write(tmp_path / "build", rules)

    def runs_so_far():
        run(tool, cwd=folder, env={**cupack.env, "SOURCE": source})
        return len((folder / "runs").read_text())

    def make_newer(path):
        """As an edit would, however coarse the clock."""
        os.utime(path)
        while path.stat().st_mtime_ns <= (folder / "s").stat().st_mtime_ns:
            os.utime(path)

    assert (runs_so_far(), runs_so_far()) == (1, 1)
    make_newer(source / "k.ptx")
    assert (runs_so_far(), runs_so_far()) == (2, 2)
    (source / "c.h").touch()
    make_newer(source)
    assert (runs_so_far(), runs_so_far()) == (3, 3)
    (source / "a.h").unlink()
    assert (runs_so_far(), runs_so_far()) == (4, 4)
    assert sorted(path.name for path in folder.glob("out/include/p/?.h")) == ["b.h", "c.h"]


@needs("nvcc")
def test_names_that_are_not_utf8_stay_apart_and_can_be_locked(cupack, tmp_path):
    body = '[[module]]\nname = "l"\nkind = "static"\nsources = ["*.c"]'
    files = {"caf\udce8.c": "int c;"}
    files["caf\udce8.h"] = "int a;"
    files["caf\udce9.h"] = "int b;"
    files["caf\udce9.c"] = b'#include "caf\xe8.h"\n#include "caf\xe9.h"\n'
    source = project(tmp_path / "s\udce9", files, body=body)
    options = {"source": source, "env": {"CPATH": "caf\udce9"}}
    build(cupack, "-DNAME=caf\udce9", **options)
    locked = ["-DNAME=caf\udce9", "--locked", "out/share/cupack/demo/inputs.lock"]
    assert build(cupack, *locked, out="again", **options).steps == {}
    write(source, {"caf\udce8.h": "int d;"})
    assert "the file 'caf" in build(cupack, *locked, out="again", code=1, **options).stderr
