"""What packaging/templates gives the maintainer of a kernel package."""

import os
import re
import shutil
import textwrap

import pytest
from support.harness import PROGRAM, ROOT, needs, run, snapshot, write

TEMPLATES = ROOT / "packaging/templates"
WORKFLOW = TEMPLATES / "github-release.yml"

SHARED_MODULE = """
[[module]]
name = "stamp"
kind = "shared"
sources = ["host/stamp.cpp"]
"""
# The copy gives the stack protector and _FORTIFY_SOURCE something to guard.
STAMP = """\
    #include <cstdio>
    #include <cstring>
    extern "C" void greet(const char* name) {
      char line[32];
      std::strcpy(line, name);
      std::puts(line);
    }
    """
DATED = (
    "__device__ const char built[] = __DATE__;\n__global__ void f(const char** p) { *p = built; }\n"
)


@pytest.fixture
def env(warm_cupack):
    return {**warm_cupack.env, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}


@needs("nvcc", "dpkg-buildpackage", "dh", "readelf", "zstd")
def test_a_kernel_package_becomes_one_deb_for_each_part(demo, cupack, env, tmp_path):
    source = demo / "kernels"
    shutil.copytree(TEMPLATES / "kernel-deb/debian", source / "debian")
    recipe = (source / "cupack.toml").read_text() + SHARED_MODULE
    write(source, {"cupack.toml": recipe, "host/stamp.cpp": STAMP, "dated.cu": DATED})
    elsewhere = shutil.copytree(source, tmp_path / "else/where")
    cupack("keygen", "key")
    env |= {"CUPACK_SECRET_KEY": tmp_path / "key.key"}

    def debs(folder):
        build = ["dpkg-buildpackage", "--no-sign", "--build=binary", "--no-check-builddeps"]
        run(*build, cwd=folder, env={**env, "SOURCE_DATE_EPOCH": "1000000000"})
        return {path.name.split("_")[0]: path for path in folder.parent.glob("*.deb")}

    built = debs(source)
    assert set(built) == {"demo-common", "demo-dev", "demo-host", "demo-sm-80", "demo-sm-90"}
    for name, path in debs(elsewhere).items():
        assert path.read_bytes() == built[name].read_bytes(), name

    # dpkg itself installs them, in a root of their own, and would refuse a file owned twice.
    root = write(tmp_path / "root", {"var/lib/dpkg/status": ""})
    dpkg = ["dpkg", f"--root={root}", f"--log={root}/log", "--force-depends", "--force-not-root"]
    for names in (["demo-common", "demo-sm-90"], ["demo-host", "demo-dev", "demo-sm-80"]):
        run(*dpkg, "--install", *(built[name] for name in names))
        cupack("verify", root / "usr", "--pubkey", "key.pub", "--targets", "90")
    cupack("verify", root / "usr", "--pubkey", "key.pub", "--targets", "80,90")
    assert b"Sep  9 2001" in (root / "usr/share/cupack/demo/sm_80/dated.fatbin").read_bytes()

    libdir = root / "usr/lib" / run("dpkg-architecture", "-qDEB_HOST_MULTIARCH").stdout.strip()
    library = run("readelf", "--wide", "--dyn-syms", "--dynamic", libdir / "libstamp.so").stdout
    assert all(mark in library for mark in ("__stack_chk_fail", "__strcpy_chk", "BIND_NOW"))
    found = run("pkg-config", "--variable=kerneldir", libdir / "pkgconfig/demo.pc").stdout.strip()
    assert (root / "usr/share/cupack/demo").samefile(found)


@needs("actionlint")
def test_the_release_workflow_passes_actionlint():
    run("actionlint", WORKFLOW)


@needs("nvcc")
def test_the_release_workflow_ends_in_a_signed_package(demo, cupack, env, tmp_path):
    """Runs the workflow's own scripts, with a folder for the registry and for the artifacts."""

    def step(name, folder, **variables):
        pattern = rf"- name: {name}\n.*?run: \|\n((?: {{10}}[^\n]*\n)+)"
        script = textwrap.dedent(re.search(pattern, WORKFLOW.read_text(), re.DOTALL)[1])
        run("bash", "-e", "-c", script, cwd=folder, env={**env, **variables})

    recipe = (demo / "kernels/cupack.toml").read_text()
    write(demo / "kernels", {"cupack.toml": recipe[: recipe.rindex("[[module]]")]})
    jobs = tmp_path / "jobs"
    (jobs / "source").mkdir(parents=True)
    cupack("keygen", jobs / "source/release")
    for index, targets in enumerate(["80", "90+ptx"]):
        machine = shutil.copytree(demo / "kernels", tmp_path / f"machine-{index}")
        step("Build", machine, CUPACK_TARGETS=targets)
        shutil.copytree(machine / "unsigned", jobs / f"build-{index}")
    step("Merge", jobs)
    step(
        "Sign",
        jobs,
        CUPACK_SECRET_KEY=(jobs / "source/release.key").read_text(),
        CUPACK_KEY_PASSWORD="",
    )
    step("Publish", jobs, DESTINATION="registry")

    index = next((jobs / "registry").rglob("*.index.json"))
    cupack("verify", index, "--pubkey", jobs / "source/release.pub", "--targets", "80,90+ptx")
    assert snapshot(index.parent) == snapshot(jobs / "signed")
