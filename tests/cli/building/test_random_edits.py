"""Seeded series of edits, with a warm build that must equal a cold one after each.

CUPACK_TEST_SERIES sets how many series run, a quarter of them without observing. A failure names
its seed, and CUPACK_TEST_FIRST_SERIES starts there.
"""

import contextlib
import os
import random
import select
import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

from support.building import project
from support.harness import Cupack, needs, snapshot, write

ROUNDS = 3
HEADERS = ["a.h", "b.h", "sub/c.h", "d.h", "e.h"]
FOLDERS = ["src/one", "src/two", "src/spare", "system", "elsewhere"]
# Each header adds a number to the list, so the code shows which were read, and in what order.
SOURCE = """{} int values[] = {{
#include "a.h"
#include <b.h>
#define NAME <sub/c.h>
#include NAME
#define HAS(name) __has_include(name)
#if HAS("d.h")
#include "d.h"
#endif
#if HAS(<e.h>)
#include <e.h>
#endif
FLAG, RESPONSE, WRAPPER }};
"""
DEFAULTS = "".join(
    f"#ifndef {name}\n#define {name} 0\n#endif\n" for name in ("FLAG", "RESPONSE", "WRAPPER")
)
# With PAUSE set, it waits after reading the source, until the test has made an edit.
WRAPPER = """#!/bin/sh
g++ {} $WRAPPER_FLAGS "$@" || exit
case "$PAUSE$*" in /proc*k.c*) echo > "$PAUSE"; read -r line < "$RESUME";; esac
"""


def empty_cache(folder):
    """It knows only the default toolchain, which takes long to identify."""
    shutil.copytree(folder.parents[1] / "cache/local", folder / "local")
    return folder


class Series:
    def __init__(self, top, seed):
        self.top, self.dice = top, random.Random(seed)
        self.cupack = Cupack(top, empty_cache(top / "cache"))
        self.flags, self.response, self.compiler, self.log = [], [], [], []
        self.env = {"CUPACK_OBSERVE": int(seed % 4 != 0)}
        # Device code takes ten times as long, and is preprocessed in the same way.
        on_device = seed % 100 < 2
        source = "k.cu" if on_device else "k.cpp"
        module = (
            f"[[module]]\nname = 'k'\nkind = '{'fatbin' if on_device else 'static'}'\n"
            f"sources = ['{source}']\ninclude = ['one', 'two']\n"
            f"flags = ['-isystem', '{top}/system', '-Xcompiler=-idirafter,last']"
        )
        text = DEFAULTS + SOURCE.format("__device__" if on_device else "")
        last = {f"last/{name}": f"{index},\n" for index, name in enumerate(HEADERS[:3])}
        project(top / "src", {source: text, "outer.rsp": "@inner.rsp", **last}, body=module)
        write(top, {"g++": WRAPPER.format(""), "src/inner.rsp": ""})
        for _ in range(6):
            self.write_header()

    def header(self):
        return self.top / self.dice.choice(["src", *FOLDERS]) / self.dice.choice(HEADERS)

    def folder(self):
        return self.top / self.dice.choice(FOLDERS)

    def existing_header(self):
        places = (self.top / folder / name for folder in ["src", *FOLDERS] for name in HEADERS)
        return self.dice.choice([path for path in places if path.exists()] or [self.header()])

    def free_header(self):
        path = self.header()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def some_flags(self, macro):
        choices = [f"-D{macro}={self.dice.randrange(3)}", f"-I{self.folder()}", f"-U{macro}"]
        return self.dice.sample(choices, self.dice.randrange(3))

    def write_header(self):
        path = self.dice.choice([self.header, self.existing_header])()
        text = self.dice.choice(["", "#pragma once\n"]) + f"{self.dice.randrange(10, 13)},\n"
        if self.dice.random() < 0.2:
            text += f"#if __has_include_next(<{path.name}>)\n#include_next <{path.name}>\n#endif\n"
        write(self.top, {path: text})
        os.utime(path, (self.dice.randrange(2),) * 2)

    def remove_header(self):
        self.existing_header().unlink()

    def rename_header(self):
        self.existing_header().rename(self.free_header())

    def link_header(self):
        self.free_header().symlink_to(self.existing_header())

    def copy_header(self):
        shutil.copy2(self.existing_header(), self.free_header())

    def touch_header(self):
        os.utime(self.existing_header(), (self.dice.randrange(2),) * 2)

    def remove_folder(self, folder=None):
        folder = folder or self.folder()
        folder.unlink() if folder.is_symlink() else shutil.rmtree(folder, ignore_errors=True)
        return folder

    def rename_folder(self):
        self.folder().rename(self.remove_folder())

    def link_folder(self):
        link, target = self.dice.sample(FOLDERS, 2)
        if not (self.top / target).is_symlink():
            self.remove_folder(self.top / link).symlink_to(self.top / target)

    def change_response_file(self):
        self.response = ["--flag=-Xcompiler=@outer.rsp"]
        write(self.top, {"src/inner.rsp": " ".join(self.some_flags("RESPONSE"))})

    def change_flags(self):
        self.flags = [f"--flag={flag}" for flag in self.some_flags("FLAG")]

    def change_variable(self):
        name = self.dice.choice(["CPATH", "CPLUS_INCLUDE_PATH"])
        self.env[name] = self.dice.choice([None, self.folder()])

    def change_wrapper(self):
        self.compiler = self.dice.choice([[], *[["--ccbin", self.top / "g++"]] * 3])
        if self.dice.random() < 0.5:
            write(self.top, {"g++": WRAPPER.format(" ".join(self.some_flags("WRAPPER")))})
        else:
            self.env["WRAPPER_FLAGS"] = " ".join(self.some_flags("WRAPPER"))

    def edit(self, edits):
        edit = self.dice.choice(edits)
        self.log.append(edit.__name__)
        with contextlib.suppress(OSError):  # Such as a write below a dangling link.
            edit(self)

    def start(self, out, *options, **env):
        options = (*self.flags, *self.response, *self.compiler, *options)
        return self.cupack.start("build", "src", "-o", out, *options, env={**self.env, **env})

    def edit_during_a_step(self):
        self.compiler = ["--ccbin", self.top / "g++"]
        self.edit(FILE_EDITS)
        pipes = paused, pause, resumed, resume = (*os.pipe(), *os.pipe())
        ours = f"/proc/{os.getpid()}/fd"
        build = self.start("out", PAUSE=f"{ours}/{pause}", RESUME=f"{ours}/{resumed}")
        edited = False
        while build.poll() is None:
            if select.select([paused], [], [], 0.01)[0]:
                if not edited:
                    self.edit(FILE_EDITS)
                edited = True
                os.write(resume, os.read(paused, 1))
        build.communicate()
        for descriptor in pipes:
            os.close(descriptor)

    def two_builds_at_once(self):
        for build in [self.start("out"), self.start("out", "-DFLAG=9")]:
            build.communicate()

    def outcome(self, out, *options, **env):
        build = self.start(out, *options, **env)
        said = build.communicate()[1]
        assert build.returncode in (0, 1), said
        return snapshot(self.top / out) if build.returncode == 0 else None

    def play(self, seed):
        """Returns how many of the rounds changed the package."""
        results = [self.outcome("out")]
        for index in range(ROUNDS):
            for _ in range(self.dice.randint(1, 3)):
                self.edit(EDITS)
            results.append(self.outcome("out"))
            cache = empty_cache(self.top / f"empty-{index}")
            cold = self.outcome(f"cold-{index}", "--cache-dir", cache, CUPACK_OBSERVE=0)
            assert results[-1] == cold, f"series {seed} in {self.top}, after {self.log}"
        return sum(None not in pair and pair[0] != pair[1] for pair in pairwise(results))


FILE_EDITS = [
    *[Series.write_header] * 3,
    Series.remove_header,
    Series.rename_header,
    Series.link_header,
    Series.copy_header,
    Series.touch_header,
    Series.remove_folder,
    Series.rename_folder,
    Series.link_folder,
    Series.change_response_file,
]
EDITS = [
    *FILE_EDITS,
    Series.change_flags,
    Series.change_variable,
    Series.change_wrapper,
    Series.edit_during_a_step,
    Series.two_builds_at_once,
]


def play(folder, seed):
    top = folder / str(seed)
    changes = Series(top, seed).play(seed)
    shutil.rmtree(top)
    return changes


@needs("nvcc")
def test_after_any_edits_the_warm_build_equals_a_cold_one(cupack, tmp_path):
    first = int(os.environ.get("CUPACK_TEST_FIRST_SERIES", "1"))
    seeds = range(first, first + int(os.environ.get("CUPACK_TEST_SERIES", "16")))
    cupack("probe")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        changes = sum(pool.map(play, [tmp_path] * len(seeds), seeds))
    print(f"{changes} of {len(seeds) * ROUNDS} rounds changed the package")
    assert changes >= len(seeds)
