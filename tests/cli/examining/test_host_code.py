"""The reader of objects and libraries, on what the real compilers and linker write."""

import platform
import re

import pytest
from support.harness import needs, run, write
from support.oracles import read, refusal

SOURCES = {
    "first.cpp": """
        #include <stdlib.h>
        extern "C" int second(), outside();
        static int local() { return atoi(getenv("X")); }
        inline int shared() { static int count; return ++count; }
        extern "C" __attribute__((weak)) int replaceable() { return 0; }
        extern "C" __attribute__((visibility("hidden"))) int hidden() { return 1; }
        extern "C" int first() { return local() + shared() + second() + outside(); }
    """,
    "a_name_too_long_for_a_member.c": """
        #include <stdlib.h>
        int tentative;
        int second(void) { return !reallocarray(0, 1, 1); }
    """,
    "notes.txt": "odd",
}
OBJECTS = ["first.o", "a_name_too_long_for_a_member.o"]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, SOURCES)
    run("gcc", "-c", "-fPIC", "-fcommon", *list(SOURCES)[:2], cwd=tmp_path)
    return tmp_path


def test_an_archive(folder):
    run("ar", "rcs", "lib.a", "notes.txt", *OBJECTS, cwd=folder)
    code = read(folder / "lib.a")
    assert (code["arch"], code["targets"], code["glibc"]) == (platform.machine(), [], None)
    assert code["strong"] == ["first", "hidden", "second"]
    assert code["weak"] == ["_Z6sharedv", "_ZZ6sharedvE5count", "replaceable", "tentative"]
    assert "outside" in code["undefined"]
    assert "second" not in code["undefined"]
    assert "second" in read(folder / "first.o")["undefined"]


def test_a_stripped_shared_library(folder):
    write(folder, {"versions": "V1 { global: *; };"})
    link = "-Wl,-soname,libx.so.3,--version-script=versions,--no-as-needed"
    run("gcc", "-shared", "-s", link, *OBJECTS, "-lm", "-o", "libx.so", cwd=folder)
    code = read(folder / "libx.so")
    assert code["strong"] == ["first", "second", "tentative"]
    told = run("readelf", "--dynamic", "--version-info", folder / "libx.so").stdout
    assert (code["soname"], code["needed"]) == ("libx.so.3", re.findall(r"NEEDED.*\[(.*)\]", told))
    versions = re.findall(r"GLIBC_([\d.]+)", told)
    assert code["glibc"] == max(versions, key=lambda text: list(map(int, text.split("."))))


@needs("nvcc")
def test_the_targets_of_every_object_count(tmp_path):
    write(tmp_path, {"a.cu": "__global__ void a() {}", "b.cu": "__global__ void b() {}"})
    compile_ = ["nvcc", "-c", "-Xcompiler=-fPIC"]
    run(*compile_, "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "a.cu", cwd=tmp_path)
    run(*compile_, "-rdc=true", "-gencode=arch=compute_80,code=sm_80", "b.cu", cwd=tmp_path)
    run("ar", "rcs", "lib.a", "a.o", "b.o", cwd=tmp_path)
    assert read(tmp_path / "lib.a")["targets"] == ["sm_80", "sm_90a", "compute_90a"]
    run(*compile_, "-gencode=arch=compute_80,code=sm_80", "b.cu", cwd=tmp_path)
    run("gcc", "-shared", "a.o", "b.o", "-o", "lib.so", cwd=tmp_path)
    assert read(tmp_path / "lib.so")["targets"] == ["sm_80", "sm_90a", "compute_90a"]


def test_more_sections_than_the_header_can_count(tmp_path):
    lines = [f'.section .data.s{i},"aw"' for i in range(66000)]
    lines += ['.section .data.g,"awG",%progbits,g,comdat', ".globl g", "g:", ".data", ".globl s"]
    write(tmp_path, {"many.s": "\n".join([*lines, "s:\n"])})
    run("gcc", "-c", "many.s", cwd=tmp_path)
    code = read(tmp_path / "many.o")
    assert (code["strong"], code["weak"]) == (["s"], ["g"])


def test_what_cannot_be_read_is_named(folder):
    run("ar", "rcT", "thin.a", "first.o", cwd=folder)
    assert "thin archive" in refusal(folder / "thin.a")
    run("gcc", "-c", "-flto", "first.cpp", "-o", "lto.o", cwd=folder)
    assert "-ffat-lto-objects" in refusal(folder / "lto.o")

    data = (folder / "first.o").read_bytes()
    write(folder, {"power.o": data[:18] + b"\x15\0" + data[20:], "cut.o": data[:-1]})
    assert "cut off" in refusal(folder / "cut.o")
    run("ar", "rcS", "mixed.a", "first.o", "power.o", cwd=folder)
    assert f"{platform.machine()} and ppc64le" in refusal(folder / "mixed.a")
