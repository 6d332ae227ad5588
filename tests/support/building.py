"""Small projects to build, and stand-ins for parts of a toolkit."""

import functools
import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from support.harness import PROGRAM, ROOT, run, write

INPUTS = ROOT / "tests" / "inputs"
KERNEL = 'extern "C" __global__ void k(float* p) { *p = 1; }\n'


def recipe(body='[[module]]\nsources = ["*.cu"]', build="", package="", targets='["80"]'):
    chosen = f"targets = {targets}" if targets else ""
    head = f'[package]\nname = "demo"\nversion = "1.0"\n{package}\n'
    return f"{head}[build]\n{chosen}\n{build}\n{body}\n"


def project(folder, files=None, **parts):
    """A recipe and its files; by default one kernel for sm_80."""
    return write(folder, {"cupack.toml": recipe(**parts), **(files or {"k.cu": KERNEL})})


class Built:
    """What one build said."""

    def __init__(self, result):
        self.receipt = json.loads(result.stdout)
        self.stderr = result.stderr
        self.steps = {tool: n for tool, n in self.receipt["steps_run"].items() if n}
        self.rows = {(row["module"], row["target"]): row for row in self.receipt["images"]}
        self.built = sorted(key for key, row in self.rows.items() if row["status"] == "built")

    def image(self, module="k", target="sm_80"):
        return Path(self.rows[module, target]["path"]).read_bytes()

    def reason(self, module="k", target="sm_80"):
        return self.rows[module, target]["reason"]

    def stored(self, name):
        return json.loads((Path(self.receipt["kernel_folder"]) / name).read_text())


def build(cupack, *arguments, source="src", out="out", **options):
    return Built(cupack("build", source, "-o", out, "--json", *arguments, **options))


def plain_nvcc(folder, source, target="sm_80", *flags, arch=None, nvcc="nvcc", mode="--fatbin"):
    """The bytes that nvcc itself makes."""
    arch = arch or re.sub("^sm_", "compute_", target)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "image"
        run(
            nvcc, mode, f"-gencode=arch={arch},code={target}", *flags, source, "-o", out, cwd=folder
        )
        return out.read_bytes()


@functools.cache
def real_tools():
    """The default toolkit's programs, by role."""
    with tempfile.TemporaryDirectory() as cache:
        probe = json.loads(run(PROGRAM, "probe", "--json", "--cache-dir", cache).stdout)
    return {role: Path(tool["path"]) for role, tool in probe["toolkit"]["tools"].items()}


def script(role, before=""):
    """A stand-in that runs some shell and then the real tool."""
    return f'#!/bin/sh\n{before}\nexec {shlex.quote(str(real_tools()[role]))} "$@"\n'


def toolkit(folder, **scripts):
    """Another toolkit in `folder`, made of links to the real one but for the given programs."""
    real = real_tools()["nvcc"].parents[1]
    folder.mkdir(parents=True)
    mirrored = {real, real / "bin", real / "nvvm", real / "nvvm" / "bin"}
    for parent in sorted(mirrored):
        for entry in parent.iterdir():
            copy = folder / entry.relative_to(real)
            copy.mkdir() if entry in mirrored else copy.symlink_to(entry)
    # nvcc finds its toolkit from its own place, so it cannot be a symbolic link.
    nvcc = folder / "bin" / "nvcc"
    nvcc.unlink()
    shutil.copy2(real / "bin" / "nvcc", nvcc)
    for role, text in scripts.items():
        replace_tool(folder, role, text)
    return nvcc


def replace_tool(folder, role, text):
    name = "nvvm/bin/cicc" if role == "cicc" else f"bin/{role}"
    (folder / name).unlink()
    write(folder, {name: text})


def nvidia_smi(folder, rows, code=0, banner="Driver Version: 580.178.04     CUDA Version: 13.0"):
    """A folder for PATH whose nvidia-smi answers a query with `rows`."""
    text = f"""#!/bin/sh
[ $# = 0 ] && {{ echo '| NVIDIA-SMI 580.178.04   {banner}     |'; exit 0; }}
printf '%s\\n' {shlex.quote(rows)}
exit {code}
"""
    return write(folder, {"nvidia-smi": text})


def without_toolkit(folder):
    """Variables under which no nvcc is found."""
    folder.mkdir(exist_ok=True)
    for name in ("sh", "cc", "gcc", "g++", "as", "ld", "pkg-config"):
        if not (folder / name).exists():
            (folder / name).symlink_to(shutil.which(name))
    return {"PATH": folder, "CUPACK_CUDA_ROOTS": folder}
