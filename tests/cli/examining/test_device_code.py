"""The reader of fatbins, cubins and PTX, against NVIDIA's own tools."""

from pathlib import Path

import pytest
from support.harness import needs, run, write
from support.oracles import COMPILERS, CUOBJDUMP, compare, read, release

SHAPES = Path(__file__).with_name("shapes.cu")
each_toolkit = pytest.mark.parametrize("nvcc", COMPILERS, ids=lambda nvcc: nvcc.parts[-3])
needs_cuobjdump = pytest.mark.skipif(not CUOBJDUMP, reason="needs cuobjdump")


def gencode(*targets):
    return [f"-gencode=arch=compute_{t.split('_')[1]},code={t}" for t in targets]


def by_name(entry):
    return {kernel["name"]: kernel for kernel in entry["kernels"]}


@needs_cuobjdump
@each_toolkit
def test_every_figure_agrees_with_cuobjdump_and_ptxas(nvcc, tmp_path):
    targets = ["sm_75", "compute_75", "sm_90a", "sm_100f", "sm_120a"]
    fatbin = tmp_path / "shapes.fatbin"
    options = ["--fatbin", "-Xptxas=-v", "-Xfatbin=-compress-all", *gencode(*targets)]
    log = run(nvcc, *options, SHAPES, "-o", fatbin).stderr
    entries = read(fatbin)
    assert compare(entries, fatbin, log) == 6 * 4
    assert sorted(entry["target"] for entry in entries) == sorted(targets)

    machine = [entry for entry in entries if entry["ptx_isa"] is None]
    toolkit = release(nvcc)
    for entry in machine:
        assert (entry["toolkit"], entry["relocatable"], entry["undefined"]) == (toolkit, False, [])
        assert entry["min_driver"] == toolkit.split(".")[0] + ".0"
        spills = entry["kernels"][0]
        assert spills["demangled"] == "void outer::spills<double>(double volatile*)"
        assert spills["spill_bytes"] > 0
        assert by_name(entry)["indexes"]["stack_bytes"] >= 80

    # With no container around it, a cubin must tell its own scope.
    run(CUOBJDUMP, "--extract-elf", "all", fatbin, cwd=tmp_path)
    assert [read(cubin)[0] for cubin in sorted(tmp_path.glob("*.cubin"))] == machine

    (ptx,) = (entry for entry in entries if entry["ptx_isa"])
    assert (ptx["min_driver"], ptx["relocatable"]) == (toolkit, False)
    assert f"[{ptx['ptx_isa'].replace('.', ',')}]" in run(CUOBJDUMP, fatbin).stdout
    assert by_name(ptx).keys() == by_name(machine[0]).keys()
    for name, kernel in by_name(ptx).items():
        assembled = by_name(machine[0])[name]
        assert [p["size"] for p in kernel["parameters"]] == [
            p["size"] for p in assembled["parameters"]
        ]
        assert name == "aligned" or kernel["parameters"] == assembled["parameters"]
        assert kernel.get("max_threads") == assembled.get("max_threads")
        assert "registers" not in kernel
    assert by_name(ptx)["bounded"]["min_blocks"] == 2


@each_toolkit
def test_relocatable_code_before_and_after_linking(nvcc, tmp_path):
    source = """
        #include <stdio.h>
        extern __device__ int elsewhere(int), counter;
        static __global__ void hidden(int* p) {
          __shared__ int tile[300];
          tile[*p] = 1;
          __syncthreads();
          printf("%d", elsewhere(tile[p[1]]) + counter);
        }
        void launch() { hidden<<<1, 1>>>(nullptr); }
    """
    rest = """
        .version 8.8
        .target sm_100f
        .address_size 64
        .visible .global .u32 counter;
        .visible .func (.param .b32 r) _Z9elsewherei(.param .b32 a) { st.param.b32 [r], 1; ret; }
    """
    write(tmp_path, {"a.cu": source, "b.ptx": rest})
    options = ["--fatbin", "-rdc=true", *gencode("sm_100f", "compute_100f"), "a.cu"]
    run(nvcc, *options, cwd=tmp_path)
    run(nvcc, "--cubin", "-rdc=true", "-arch=sm_100f", "a.cu", "b.ptx", cwd=tmp_path)
    entries = read(tmp_path / "a.fatbin")
    for entry in entries:
        assert (entry["relocatable"], entry["undefined"]) == (True, ["_Z9elsewherei", "counter"])
        assert [kernel["demangled"] for kernel in entry["kernels"]] == ["hidden(int*)"]

    run(
        nvcc, "-dlink", "--cubin", "-arch=sm_100f", "a.cubin", "b.cubin", "-o=l.cubin", cwd=tmp_path
    )
    (linked,) = read(tmp_path / "l.cubin")
    assert (linked["target"], linked["relocatable"], linked["undefined"]) == ("sm_100f", False, [])
    assert linked["toolkit"] == release(nvcc)
    unlinked = read(tmp_path / "a.cubin")[0]
    assert linked["kernels"][0]["shared_bytes"] == unlinked["kernels"][0]["shared_bytes"] == 1200


@pytest.mark.parametrize("nvcc", COMPILERS[1:], ids=lambda nvcc: nvcc.parts[-3])
def test_zstd_needs_a_newer_driver_than_lz4(nvcc, tmp_path):
    write(tmp_path, {"k.ptx": "\n.version 7.0\n.target sm_80\n.address_size 64\n.entry k() {ret;}"})
    drivers = {}
    for mode in ("none", "speed", "size"):
        options = ["-Xfatbin=-compress-all"] * (mode != "none") + [f"--compress-mode={mode}"]
        run(nvcc, "--fatbin", *gencode("compute_80"), *options, "k.ptx", cwd=tmp_path)
        (entry,) = read(tmp_path / "k.fatbin")
        drivers[mode] = entry["min_driver"]
    assert drivers == {"none": "11.0", "speed": "11.0", "size": "12.4"}


@needs("nvcc")
def test_a_debug_build_with_recursion(tmp_path):
    source = """
        __device__ int down(int n) { return n ? down(n - 1) * down(n / 2) : 1; }
        extern "C" __global__ void deep(int* p) { *p = down(*p); }
    """
    write(tmp_path, {"k.cu": source})
    run("nvcc", "-G", "--fatbin", *gencode("sm_90", "compute_90"), "k.cu", cwd=tmp_path)
    for entry in read(tmp_path / "k.fatbin"):
        (deep,) = entry["kernels"]
        assert deep["parameters"] == [{"offset": 0, "size": 8}]
        assert deep.get("stack_bytes", 0) < 1 << 20
