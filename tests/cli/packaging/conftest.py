"""Fixtures for the tests that build and use cupack as an outsider would."""

import os
import shutil
import sys

import pytest
from support.harness import BUILD, ROOT, run


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository with this working tree's files, committed or not, as its one commit."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs git, and the sources to be a git checkout")
    folder = tmp_path_factory.mktemp("upstream") / "cupack"
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", "--all", "--force")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    return folder


@pytest.fixture(scope="session")
def from_scratch():
    """Whether every copy of cupack is compiled anew, with the flags that its user would have."""
    return bool(os.environ.get("CUPACK_TEST_ALL"))


@pytest.fixture(scope="session")
def compiler(from_scratch):
    """A C++ compiler's command line, for building a copy of cupack."""
    if from_scratch:
        return ["c++"]
    return [sys.executable, "-IS", str(ROOT / "tests/support/reuse_objects.py"), str(BUILD), "c++"]


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The variables under which an installed cupack is found, as if it were on the system."""
    folder = tmp_path_factory.mktemp("system")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    prefix = next(folder.rglob("bin/cupack")).parents[1]
    libdir = next(prefix.rglob("libcupack.so")).parent
    pc = libdir / "pkgconfig/libcupack.pc"
    pc.write_text(pc.read_text().replace("prefix=/", f"prefix={folder}/", 1))
    return {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": pc.parent,
        "CMAKE_PREFIX_PATH": prefix,
        "LD_LIBRARY_PATH": libdir,
    }


@pytest.fixture(params=["system", "newest"])
def meson(request):
    """Each test that takes this runs with both."""
    if request.param == "system":
        return "meson"
    return os.environ.get("CUPACK_TEST_NEWEST_MESON") or pytest.skip(
        "needs CUPACK_TEST_NEWEST_MESON"
    )


@pytest.fixture
def demo(tmp_path):
    """A copy of the example project, outside the checkout."""
    return shutil.copytree(ROOT / "tests/consumers/build_systems", tmp_path / "demo")
