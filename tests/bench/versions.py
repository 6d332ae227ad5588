#!/usr/bin/env python3
"""Times two builds of cupack in turn on a folder of .cu files, to show what a change costs."""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from build import Bench, parser_for_a_bench


def cold(bench: Bench) -> float:
    for name in ("cache", "out"):
        shutil.rmtree(bench.work / name, ignore_errors=True)
    return bench.build("--receipt", "receipt.json")


def after_a_comment(bench: Bench) -> float:
    bench.add_comment_to_the_shared_header()
    return bench.build()


def compare(row: str, benches: list[Bench], runs: int, once: Callable[[Bench], float]) -> None:
    """Each goes first in turn, and ratios are taken turn by turn, since machines drift."""
    times: dict[Bench, list[float]] = {bench: [] for bench in benches}
    for turn in range(runs):
        for bench in benches[:: 1 if turn % 2 else -1]:
            times[bench].append(once(bench))
    ours, theirs = (statistics.median(times[bench]) for bench in benches)
    low, ratio, high = statistics.quantiles(a / b for a, b in zip(*times.values(), strict=True))
    figures = f"{ours:.4g} s | {theirs:.4g} s | {ratio:.3f} | {low:.2f} to {high:.2f}"
    print(f"| {row} | {runs} | {figures} |", flush=True)


def main() -> int:
    parser = parser_for_a_bench(__doc__)
    parser.add_argument("--beside", type=Path, required=True, help="the other cupack")
    parser.add_argument("--cold-runs", type=int, default=4)
    options = parser.parse_args()
    other = argparse.Namespace(**{**vars(options), "cupack": options.beside})
    with tempfile.TemporaryDirectory(prefix="cupack-bench-") as work:
        benches = [Bench(options, Path(work, "a")), Bench(other, Path(work, "b"))]
        benches[0].write_ninja("ninja", depfiles=False)
        benches[0].ninja()
        print("| scenario | runs | cupack | the other | median ratio | middle half of the ratios |")
        print("|---" * 6 + "|")
        compare("cold", benches, options.cold_runs, cold)
        equal = benches[0].compare_images()
        compare("fresh checkout", benches, 21, lambda bench: bench.in_fresh_checkout(cache="cache"))
        team = ("--remote-cache", "team")
        for bench in benches:
            bench.build(*team, "--remote-write")
        compare("team's cache", benches, 21, lambda b: b.in_fresh_checkout(*team, cache="{}/cache"))
        compare("a comment", benches, 5, after_a_comment)
        compare("nothing to do", benches, 61, Bench.build)
    return 0 if equal else 1


if __name__ == "__main__":
    sys.exit(main())
