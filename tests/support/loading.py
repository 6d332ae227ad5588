"""For the tests of libcupack, on the stand-in driver and on a real one."""

import ctypes
import json
import shutil
from pathlib import Path

import pytest
from support.harness import BUILD, ROOT, Cupack, run, write

LIBRARY = BUILD / "generator" / "libcupack" / "library"
INCLUDE = ROOT / "generator" / "libcupack" / "include"
STAND_IN = BUILD / "tests" / "gpu" / "stand_in"
CALLS = BUILD / "tests" / "gpu" / "calls"
LINK_LIBCUPACK = [f"-L{LIBRARY}", "-lcupack", f"-Wl,-rpath,{LIBRARY}"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

KERNEL = 'extern "C" __global__ void run() {}\n'
SOURCES = {
    "one.cu": KERNEL + "namespace math { __global__ void scale(float*) {} }\n",
    "two.cu": KERNEL,
    "text.cu": KERNEL,
    "caller.cu": """
        extern "C" __device__ int twice(int);
        extern "C" __global__ void answer(int* out) { *out = twice(21); }
        """,
}
KINDS = {"one": "fatbin", "two": "fatbin", "text": "ptx", "caller": "relocatable"}

PTX_HEAD = ".version 7.8\n.target sm_75\n.address_size 64\n"
TWICE_PTX = (
    PTX_HEAD
    + """.visible .func (.param .b32 out) twice(.param .b32 in) {
  .reg .b32 %r;
  ld.param.b32 %r, [in];
  add.s32 %r, %r, %r;
  st.param.b32 [out], %r;
  ret;
}"""
)
CALLER_PTX = (
    PTX_HEAD
    + """.extern .func (.param .b32 out) twice(.param .b32 in);
.visible .entry answer(.param .u64 out) {
  .reg .b32 %r;
  .reg .b64 %p;
  .param .b32 given;
  .param .b32 got;
  st.param.b32 [given], 21;
  call.uni (got), twice, (given);
  ld.param.b32 %r, [got];
  ld.param.u64 %p, [out];
  st.u32 [%p], %r;
  ret;
}"""
)


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


needs_no_driver = pytest.mark.skipif(has_driver(), reason="needs a machine with no NVIDIA driver")


def toolkit():
    """The folder of the CUDA toolkit on PATH that has include/cuda.h and the libraries."""
    top = Path(shutil.which("nvcc")).resolve().parent.parent
    return next(top.glob("targets/*/include/cuda.h"), top / "include" / "cuda.h").parent.parent


def toolkit_flags():
    """What a host compiler needs to find the toolkit's headers, runtime and driver stub."""
    folders = [toolkit() / lib / stubs for lib in ("lib", "lib64") for stubs in ("", "stubs")]
    return ["-isystem", toolkit() / "include", *(f"-L{folder}" for folder in folders)]


def build_sample(folder, targets, modules=("one",), abi=3, output="tree"):
    """Builds the package "sample" from some of SOURCES, through the cache that tests share."""
    recipe = f'[package]\nname = "sample"\nversion = "1.2.0"\nabi = {abi}\n'
    for name in modules:
        recipe += f'[[module]]\nname = "{name}"\nkind = "{KINDS[name]}"\nsources = ["{name}.cu"]\n'
    write(folder / "source", {**SOURCES, "cupack.toml": recipe})
    Cupack(folder, BUILD / "test-cache")("build", "source", "-o", output, "--targets", targets)
    return folder / output


def sign_and_install(cupack, tree, prefix, *options):
    """Returns the public key's text."""
    if not (cupack.folder / "release.key").exists():
        cupack("keygen", "release")
    archives = cupack.folder / f"{Path(prefix).name}-archives"
    cupack("pack", tree, "-o", archives, "--key", "release.key")
    (archive,) = archives.glob("*.tar.zst")
    cupack("install", archive, "--prefix", prefix, "--pubkey", "release.pub", *options)
    return (cupack.folder / "release.pub").read_text()


def stand_in(folder, **settings):
    """Variables that put the stand-in driver in place, such as stand_in(folder, gpus="8.6")."""
    return {
        "LD_LIBRARY_PATH": STAND_IN,
        "FAKE_CUDA_LOG": folder / "driver.log",
        **{f"FAKE_CUDA_{name.upper()}": value for name, value in settings.items()},
    }


def driver_log(folder, *kinds):
    """The stand-in's lines that begin with one of those words."""
    log = folder / "driver.log"
    lines = log.read_text().splitlines() if log.exists() else []
    return [line for line in lines if line.split()[0] in kinds]


def run_calls(program, folder, steps, env=None):
    """Runs tests/gpu/calls. A step is a string of words, or a tuple if some word has spaces."""
    words = [word for step in steps for word in (step.split() if isinstance(step, str) else step)]
    env = {"CUPACK_CACHE_DIR": folder / "cache", **(env or {})}
    result = run(program, *words, cwd=folder, env=env)
    assert result.stderr == ""
    return [json.loads(line) for line in result.stdout.splitlines()]


def ok(reply):
    assert reply["status"] == "CUPACK_OK", reply["message"]
    return reply


def refused(reply, status, *words):
    assert reply["status"] == f"CUPACK_ERROR_{status}", reply
    for word in words:
        assert word in reply["message"]
    assert not reply.get("handle")
    return reply


def install_bundled(cupack, targets):
    """Builds, packs and installs kernels/. Returns the prefix and the public key."""
    cupack("build", ROOT / "kernels", "-o", "tree", "--targets", targets, "--strict")
    key = sign_and_install(cupack, "tree", "prefix")
    return cupack.folder / "prefix", key.splitlines()[1]


def compile_c_example(folder):
    source = ROOT / "tests/consumers/c/softmax.c"
    flags = ["-std=c99", *STRICT, f"-I{INCLUDE}", *toolkit_flags(), *LINK_LIBCUPACK]
    # Not every toolkit has a stub for -lcuda. The stand-in has the real driver's soname.
    run("cc", source, *flags, STAND_IN / "libcuda.so.1", "-o", folder / "softmax")
    return folder / "softmax"


def compile_with_bundled(cupack, prefix, source):
    """A C++ program that has the runtime API, the launchers and the embedded package."""
    folder = cupack.folder
    cupack("embed", prefix, "-o", "embedded")
    run("cc", "-c", f"-I{INCLUDE}", "embedded/cupack_kernels_embed.c", cwd=folder)
    flags = ["-std=c++17", *STRICT, f"-I{INCLUDE}", "-Iembedded", f"-I{prefix}/include"]
    flags += [*toolkit_flags(), *LINK_LIBCUPACK, "-lcudart_static", "-ldl", "-lrt", "-pthread"]
    run("c++", source, "cupack_kernels_embed.o", *flags, "-o", source.stem, cwd=folder)
    return folder / source.stem
