"""Runs programs for the tests."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUPACK_TEST_BUILD", ROOT / "build" / "test")).resolve()
PROGRAM = BUILD / "generator" / "cupack"
# Further toolkits to test against: their folders, separated by colons.
TOOLKITS = [Path(p) for p in os.environ.get("CUPACK_TEST_TOOLKITS", "").split(":") if p]
# A folder with NVIDIA's wheels of CUDA 13.0.2 and of CUTLASS.
WHEELS = os.environ.get("CUPACK_TEST_WHEELS")


def needs(*programs):
    """Skips a test, saying why, unless these programs are on PATH."""
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def environment(changes):
    """This process's variables with changes; None unsets one."""
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command, code=0, env=None, timeout=900, **options):
    """Runs a program and asserts its exit code, unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )
    assert code is None or result.returncode == code, (
        f"{command} gave {result.returncode}\n{result.stdout[-1500:]}\n{result.stderr[-4000:]}"
    )
    return result


def write(folder, files):
    """Writes {relative path: text or bytes}. Text is dedented, and a script made executable."""
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
    return Path(folder)


def snapshot(folder):
    """{relative path: bytes} of every file under a folder."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Cupack:
    def __init__(self, folder, cache):
        self.folder = folder
        self.cache = cache
        self.env = {"CUPACK_CACHE_DIR": cache}

    def __call__(self, *arguments, env=None, cwd=None, **options):
        env = {**self.env, **(env or {})}
        return run(PROGRAM, *arguments, env=env, cwd=cwd or self.folder, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def start(self, *arguments, env=None, **options):
        """Starts the program without waiting for it."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(
            [str(word) for word in (PROGRAM, *arguments)],
            env=environment({**self.env, **(env or {})}),
            cwd=self.folder,
            **options,
        )
