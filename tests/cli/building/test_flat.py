"""What --flat gives a project that links and loads with its own code."""

import os
import platform

from support.building import build, plain_nvcc, project
from support.harness import needs, run, write

pytestmark = needs("nvcc", "readelf")

ARRAYS = """
[[module]]
sources = ["k.cu"]
symbol = "{module}_fatbin"

[[module]]
name = "text"
kind = "ptx"
sources = ["k.cu"]
symbol = "k_ptx"
"""
DUMP = """\
    #include "demo_images.h"
    #include <stdint.h>
    #include <stdio.h>
    int main(void) {
      fwrite(k_fatbin, 1, k_fatbin_size, stdout);
      fwrite(k_ptx, 1, k_ptx_size, stdout);
      return (uintptr_t)k_fatbin % 16 != 0;
    }
    """


def test_arrays_hold_what_nvcc_makes_for_all_targets_at_once(warm_cupack, tmp_path):
    source = project(tmp_path / "src", body=ARRAYS, targets='["80", "90+ptx"]')
    built = build(warm_cupack, "--flat", "flat")
    fatbin = (tmp_path / "flat/k.fatbin").read_bytes()
    more = "-gencode=arch=compute_90,code=[sm_90,compute_90]"
    assert fatbin == plain_nvcc(source, "k.cu", "sm_80", more)
    assert built.stored("manifest.json")["compiled_for"] == platform.machine()

    write(tmp_path, {"main.c": DUMP})
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Iflat", "main.c", "flat/demo_images.c"]
    for compiler in (["cc", "-std=c89"], ["c++", "-std=c++11"]):
        run(*compiler, *strict, cwd=tmp_path)
        run("sh", "-c", "./a.out >dump", cwd=tmp_path)
        assert (tmp_path / "dump").read_bytes() == fatbin + built.image(
            "text", "compute_80"
        ) + b"\0"


OBJECTS = """
[[module]]
name = "gpu"
kind = "static"
sources = ["*.cu"]
rdc = true

[[module]]
name = "absent"
kind = "static"
sources = ["one.c"]
only = [">=100"]

[[module]]
name = "clash"
kind = "static"
sources = ["*.c"]
"""


def test_a_static_module_is_one_object_for_a_library_of_ones_own(warm_cupack, tmp_path):
    files = {
        "a.cu": """\
            __device__ float twice(float x);
            __global__ void k(float* p) { *p = twice(*p); }
            extern "C" int launch() { k<<<1, 1>>>(nullptr); return 7; }
            """,
        "b.cu": """\
            template <class T> concept Small = sizeof(T) < 8;
            __device__ float twice(float x) { return Small<float> ? 2 * x : 0; }
            """,
        "one.c": "int same(void) { return FOR_C; }\n",
        "two.c": "int same(void) { return 2; }\n",
    }
    project(tmp_path / "src", files, body=OBJECTS)
    # As a distribution would, and a strict project.
    flags = "-O2 -flto=auto -ffat-lto-objects -fPIE -pie -Wall -Wpedantic -Werror"
    settings = [f"--cc={flags} -std=c99 -DFOR_C", f"--cxx={flags} -std=gnu++20 -fno-rtti"]
    built = build(warm_cupack, "--flat", "flat", *settings)
    assert ".note.GNU-stack" in run("readelf", "-SW", tmp_path / "flat/absent.o").stdout
    folders = built.receipt["link"]["folders"]
    link = ["c++", "-shared", "-o", "libmine.so", "-Wl,-z,defs,--fatal-warnings"]
    libraries = [*(f"-L{folder}" for folder in folders), "-lcudadevrt", "-lcudart_static"]
    run(*link, "flat/gpu.o", "flat/absent.o", *libraries, cwd=tmp_path)
    write(tmp_path, {"main.c": "int launch(void);\nint main(void) { return launch(); }\n"})
    run("cc", "main.c", "./libmine.so", cwd=tmp_path)
    run("./a.out", cwd=tmp_path, env={"CUDA_VISIBLE_DEVICES": "-1"}, code=7)
    assert ".nv_fatbin" in run("readelf", "--sections", tmp_path / "libmine.so").stdout

    refusal = run(*link, "flat/clash.o", cwd=tmp_path, code=1).stderr
    assert "link its .a file instead" in refusal and "multiple definition" in refusal


def test_a_soversion_names_the_library_and_dev_makes_it_linkable(warm_cupack, tmp_path):
    body = '[[module]]\nname = "h"\nkind = "shared"\nsources = ["h.c"]\nsoversion = 3'
    project(tmp_path / "src", {"h.c": "int h(void) { return 3; }\n"}, body=body)
    build(warm_cupack, "--flat", "flat")
    warm_cupack("pack", "out", "-o", "dist")
    for prefix, parts in (("runtime", "host"), ("whole", "host,dev")):
        archive = "dist/demo-1.0.tar.zst"
        warm_cupack("install", archive, "--prefix", prefix, "--parts", parts, "--allow-unsigned")
    assert os.listdir(tmp_path / "runtime/lib") == ["libh.so.3"]

    write(tmp_path, {"main.c": "int h(void);\nint main(void) { return h(); }\n"})
    for words in (["-Lwhole/lib", "-lh"], ["whole/lib/libh.so"], ["flat/libh.so"]):
        run("cc", "main.c", *words, cwd=tmp_path)
        run("./a.out", cwd=tmp_path, env={"LD_LIBRARY_PATH": "runtime/lib"}, code=3)


def test_shards_and_a_quiet_assembly_leave_out_what_does_not_compile(cupack, tmp_path):
    body = '[[module]]\nsources = ["*.c*"]\nname = "h"\nkind = "static"\noptional = true'
    project(tmp_path / "src", {"bad.c": "not a program\n"}, body=body)
    cupack("build", "src", "--shard", "1/1")
    built = build(cupack, "--cache-only")
    assert "leaving out the optional 'h'" in built.stderr
    assert built.stored("manifest.json")["absent_modules"] == ["h"]
    assert "the cache lacks" in build(cupack, "--cache-only", "--strict", code=1).stderr

    assert build(cupack, "--quiet").stderr == ""
    assert "not a program" in build(cupack, "--quiet", "--strict", code=1).stderr
