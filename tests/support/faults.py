"""Kills the program, fills its disk or fails a write at a chosen call. See faults.c."""

import functools
import hashlib
import os
import random
import signal
from pathlib import Path

from support.harness import BUILD, run

KILLED = -signal.SIGKILL


@functools.cache
def shim():
    source = Path(__file__).with_name("faults.c")
    library = BUILD / f"faults-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.so"
    if not library.exists():
        scratch = library.with_suffix(f".{os.getpid()}")
        run("cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", source, "-o", scratch, "-ldl")
        scratch.rename(library)
    return library


def fault(**settings):
    """Variables for one run: fault(kill_at=7), fault(full_at=7), fault(deny="symlink")."""
    variables = {f"FAULT_{name.upper()}": value for name, value in settings.items()}
    return {"LD_PRELOAD": shim(), "ASAN_OPTIONS": "verify_asan_link_order=0", **variables}


def visible(folder):
    """What a reader finds: links are followed, and cupack's own scratch names do not count."""
    found = {}
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".cupack-")]
        for path in (Path(parent, name) for name in files):
            if path.is_file() and (".cupack-" not in path.name or path.name == ".cupack-installed"):
                found[str(path.relative_to(folder))] = path.read_bytes()
    return found


def calls(cupack, *arguments, **settings):
    """Runs the program unharmed, and returns the (call, path) pairs that faults are counted in."""
    log = cupack.folder / "fault.log"
    log.unlink(missing_ok=True)
    cupack(*arguments, env=fault(log=log, **settings))
    return [tuple(line.split("\t", 1)) for line in log.read_text().splitlines()]


def points(total, count, seed=1):
    """Up to `count` of the calls 1..total, the same ones on every run."""
    return sorted(random.Random(seed).sample(range(1, total + 1), min(count, total)))
