#!/usr/bin/env python3
"""Times pack, verify and install of a large package beside tar with zstd at the same level."""

import argparse
import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

IMAGE_BYTES = 16 << 20
OWN = "share/cupack/large"


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def machine_code(size: int) -> bytes:
    """Seeded 16-byte instructions, in recurring runs, that compress about as well as cubins do."""
    chance = random.Random(1)
    words = [chance.randbytes(7) + bytes(6) + chance.randbytes(3) for _ in range(6000)]
    runs = [b"".join(chance.choices(words, k=4)) for _ in range(20000)]
    pieces = chance.choices(words * 3 + runs, k=size // 32)
    return b"".join(pieces)[:size]


def make_tree(tree: Path, megabytes: int) -> None:
    # Images repeat each other, but further apart than any level's window reaches.
    pool = machine_code(IMAGE_BYTES)
    (tree / OWN / "sm_90").mkdir(parents=True)
    files, modules = {}, {}
    for i in range(-(-megabytes * 10**6 // IMAGE_BYTES)):
        data = pool[i:] + pool[:i]
        path = f"{OWN}/sm_90/module{i:04}.fatbin"
        (tree / path).write_bytes(data)
        files[path] = {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
        image = {"target": "sm_90", "path": path, "min_driver": "13.0"}
        modules[f"module{i:04}"] = {"kind": "fatbin", "images": [image]}
    parts = {"sm_90": {"files": files}}
    manifest = {"schema": 1, "name": "large", "version": "1", "abi": 1}
    (tree / OWN / "manifest.json").write_text(
        json.dumps({**manifest, "modules": modules, "parts": parts})
    )


def measure(command: list[str], work: Path) -> Cost:
    """By GNU time, since a child of this process would count our memory as its own."""
    os.sync()
    start = time.perf_counter()
    timed = ["time", "-o", "cost", "-f", "%U %S %M", *command]
    subprocess.run(
        timed, cwd=work, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    user, system, peak_kib = map(float, (work / "cost").read_text().split())
    return Cost(seconds, user + system, peak_kib * 1024 / 1e6)


def compare(
    name: str, commands: list[list[str]], work: Path, runs: int, before: Callable[[], object]
) -> None:
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, costs, strict=True):
            before()
            taken.append(measure(command, work))
    best = [min(taken) for taken in costs]
    cells = [f"{c.seconds:.2f} s ({c.cpu_seconds:.1f} s CPU), {c.peak_mb:.0f} MB" for c in best]
    print(f"| {name} | {' | '.join(cells)} | {best[0].seconds / best[1].seconds:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cupack", type=Path, help="the program, from a release build")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--level", type=int, default=9)
    parser.add_argument("--runs", type=int, default=3, help="of verify and install; best counts")
    parser.add_argument("--folder", type=Path, help="where to work; needs three times the size")
    options = parser.parse_args()
    cupack = str(options.cupack.resolve())

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        work = Path(folder)
        make_tree(work / "tree", options.megabytes)
        measure([cupack, "keygen", "key"], work)
        ours, theirs = "dist/large-1.tar.zst", "plain.tar.zst"
        trust = ["--pubkey", "key.pub"]

        def empty_prefix() -> None:
            shutil.rmtree(work / "prefix", ignore_errors=True)
            (work / "prefix").mkdir()

        print("| step | cupack | tar with zstd | ratio |\n|---|---|---|---|")
        pack = [
            cupack,
            "pack",
            "tree",
            "-o",
            "dist",
            "--key",
            "key.key",
            f"--level={options.level}",
        ]
        tar = ["tar", "-I", f"zstd -T0 -{options.level}", "--sort=name", "-cf", theirs, "tree"]
        compare("pack", [pack, tar], work, 1, empty_prefix)
        verify = [[cupack, "verify", ours, *trust], ["tar", "--zstd", "-xOf", theirs]]
        compare("verify", verify, work, options.runs, empty_prefix)
        install = [cupack, "install", ours, "--prefix", "prefix", *trust]
        unpack = f"tar --zstd -xf {theirs} -C prefix"
        for name, script in (("install", unpack), ("install, tar synced too", unpack + " && sync")):
            compare(name, [install, ["sh", "-c", script]], work, options.runs, empty_prefix)
        print(f"\narchives: {[round((work / a).stat().st_size / 1e6) for a in (ours, theirs)]} MB")


if __name__ == "__main__":
    main()
