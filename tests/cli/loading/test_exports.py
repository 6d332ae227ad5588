"""What programs that are already linked rely on."""

import re
from pathlib import Path

from support.harness import BUILD, needs, run, write
from support.loading import INCLUDE, LIBRARY, STRICT

SHARED = LIBRARY / "libcupack.so"
LISTED = Path(__file__).with_name("libcupack.symbols")


def test_the_exports_are_those_listed_and_those_declared():
    """Add a line to libcupack.symbols for a new function. Never change or remove one."""
    lines = run("nm", "--dynamic", "--defined-only", SHARED).stdout.splitlines()
    exported = {line.split()[2] for line in lines if line.split()[1] != "A"}
    assert exported == set(LISTED.read_text().split())
    declared = re.findall(r"^\w.*?\b(cupack_\w+)\(", (INCLUDE / "cupack.h").read_text(), re.M)
    assert set(declared) == {symbol.split("@")[0] for symbol in exported}


def test_the_soname_and_what_it_needs():
    dynamic = run("readelf", "--dynamic", SHARED).stdout
    assert "[libcupack.so.1]" in dynamic
    assert not re.search(r"NEEDED.*(archive|curl|toml|cuda|zstd|lz4)", dynamic)


@needs("pkg-config")
def test_a_c99_program_links_the_static_library_by_pkg_config(cupack, tmp_path):
    program = """
        #include <cupack.h>
        #include <stdio.h>
        int main(void) {
          cupack_package* package;
          cupack_status status = cupack_open("x", NULL, &package, NULL);
          printf("%s %s ", cupack_version(), cupack_status_name(status));
          printf("%d %d", (int)status, (int)CUPACK_ERROR_MEMORY);
          return 0;
        }
        """
    write(tmp_path, {"main.c": program})
    env = {"PKG_CONFIG_PATH": BUILD / "meson-uninstalled"}
    flags = run("pkg-config", "--static", "--cflags", "--libs", "libcupack", env=env).stdout.split()
    flags[flags.index("-lcupack")] = "-l:libcupack.a"
    run("cc", "-std=c99", *STRICT, "main.c", *flags, cwd=tmp_path)
    version = cupack("--version").stdout.split()[-1]
    assert run(tmp_path / "a.out").stdout == f"{version} CUPACK_ERROR_ARGUMENT 1 12"
