#!/usr/bin/env python3
"""Time and memory of a build with nothing to compile, for thousands of images.

The preprocessor and cicc are stand-ins, so that filling the cache takes minutes and not hours.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGETS = "75,80,86,87,89,90,100,103,120,121"
KERNEL = 'extern "C" __global__ void k(float* p, int n) { p[n] = 1; }\n'
# Leaves the value of -o in $out, that of -MF in $deps, and the source in $source.
READ_ARGUMENTS = """
for word; do
  case $last in -o) out=$word;; -MF) deps=$word;; esac
  case $word in *.cu) source=$word;; esac
  last=$word
done
"""


def write_stand_ins(work: Path) -> None:
    (work / "k.cu").write_text(KERNEL)
    subprocess.run(["nvcc", "--ptx", "-arch=compute_75", "k.cu"], cwd=work, check=True)
    ptx = shlex.quote((work / "k.ptx").read_text())
    scripts = {
        "cicc": f'{READ_ARGUMENTS}printf %s {ptx} > "$out"',
        "g++": f'{READ_ARGUMENTS}[ "$deps" ] || exec g++ "$@"\n'
        ': < "$source" < shared.h; echo "$source" > "$out"; echo "o: $source shared.h" > "$deps"',
        "nvcc-wrapper": 'said=$(nvcc "$@" 2>&1) || exit\n'
        f"printf '%s\\n' \"$said\" | sed 's|CICC_PATH=.*|CICC_PATH={work}|' >&2",
    }
    for name, text in scripts.items():
        (work / name).write_text(f"#!/bin/sh\n{text}\n")
        (work / name).chmod(0o755)


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak resident megabytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            log.seek(0)
            sys.exit(log.read().decode()[-2000:])
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cupack", type=Path, default=ROOT / "build/release/generator/cupack")
    parser.add_argument("images", nargs="*", type=int, default=[2000, 20000])
    options = parser.parse_args()
    print(
        "| images | nothing to do | new tree, warm cache | one source edited |\n|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory(prefix="cupack-bench-") as folder:
        work = Path(folder)
        write_stand_ins(work)
        source = work / "generated"
        source.mkdir()
        (source / "shared.h").write_text("")
        command = [str(options.cupack.resolve()), "build", str(source), "--targets", TARGETS]
        command += [f"--output={work}/out", f"--cache-dir={work}/cache"]
        command += [f"--nvcc={work}/nvcc-wrapper", f"--ccbin={work}/g++"]
        for images in sorted(options.images):
            for index in range(images // len(TARGETS.split(","))):
                (source / f"m{index}.cu").write_text(f'#include "shared.h"\n{KERNEL}')
            measure(command)
            idle = sorted(measure(command) for _ in range(5))[2]
            shutil.rmtree(work / "out")
            warm = measure(command)
            (source / "m0.cu").write_text(f"// {images}\n{KERNEL}")
            cells = (
                f"{seconds:.3g} s, {size:.0f} MB"
                for seconds, size in (idle, warm, measure(command))
            )
            print(f"| {images} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
