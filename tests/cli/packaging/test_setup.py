"""The scripts that a newcomer runs first, and what `meson install` leaves."""

import os
import shutil
import sys

import pytest
from support.harness import BUILD, ROOT, needs, run, write

# A machine that has g++, and the second choice of two libcurl packages.
PACKAGE_TOOLS = {
    "dpkg-query": """\
        #!/bin/sh
        printf '%s\\n' 'installed g++' 'installed libcurl4-gnutls-dev' 'config-files meson'
        """,
    "apt-get": '#!/bin/sh\necho "$@" >> "$0.log"\n',
    "sudo": '#!/bin/sh\nexec "$@"\n',
}


@needs("nvcc", "minisign")
def test_quickstart(checkout, compiler, from_scratch, warm_cupack, tmp_path):
    source = shutil.copytree(checkout, tmp_path / "cupack", ignore=shutil.ignore_patterns(".git"))
    tools = write(tmp_path / "tools", PACKAGE_TOOLS)
    env = {**warm_cupack.env, "PATH": f"{tools}:{os.environ['PATH']}", "CXX": " ".join(compiler)}
    if not from_scratch:
        run("meson", "setup", "build/release", "--buildtype=plain", cwd=source, env=env)
    out = source / "build/quickstart"

    def archive_after(*options):
        script = source / "packaging/quickstart"
        run(script, "--targets", "80", *options, cwd=tmp_path, env=env, timeout=7200)
        (archive,) = out.glob("release/*.tar.zst")
        run("minisign", "-V", "-m", archive, "-p", out / "signing.pub")
        return archive.name, (out / "signing.pub").read_text()

    name, key = archive_after()
    assert name == "cupack-kernels-1.0.0.tar.zst"
    asked = set((tools / "apt-get.log").read_text().split())
    assert {"meson", "libarchive-dev"} <= asked
    assert not asked & {"g++", "libcurl4-openssl-dev"}

    assert archive_after("--variant", "again") == ("cupack-kernels-1.0.0-again.tar.zst", key)


@pytest.mark.skipif(not (BUILD / "kernels/tree").exists(), reason="built without the kernels")
def test_meson_installs_the_bundled_kernels(installed, cupack):
    prefix = installed["CMAKE_PREFIX_PATH"]
    cupack("verify", prefix, "--allow-unsigned", "--expect", "cupack-kernels", "--targets", "80")


def test_results_are_counted_by_case_and_a_lost_report_fails(tmp_path):
    report = """\
        <testsuites><testsuite>
          <testcase/><testcase><system-out/></testcase><testcase><skipped/></testcase>{}
        </testsuite></testsuites>
        """
    failures = "<testcase><failure/></testcase><testcase><error/></testcase>"
    write(tmp_path, {"good": report.format(""), "bad": report.format(failures), "none": "<a/>"})

    def count(*reports, code):
        script = ROOT / "tests/support/count_results.py"
        return run(sys.executable, script, *reports, cwd=tmp_path, code=code).stdout

    assert count("good", "good", code=0) == "4 passed, 0 failed, 2 skipped\n"
    assert count("bad", code=1) == "2 passed, 2 failed, 1 skipped\n"
    assert count("good", "lost", code=1) == "2 passed, 1 failed, 1 skipped\n"
    assert count("none", code=1) == "0 passed, 0 failed, 0 skipped\n"
