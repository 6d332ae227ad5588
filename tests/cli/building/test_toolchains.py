"""Finding and identifying compilers, however they are installed."""

import os
import shutil

import pytest
from support.building import (
    build,
    plain_nvcc,
    project,
    real_tools,
    replace_tool,
    script,
    toolkit,
    without_toolkit,
)
from support.harness import TOOLKITS, needs, write

pytestmark = needs("nvcc")


def test_probe_compiles_a_kernel(warm_cupack):
    probe = warm_cupack.json("probe", "--test")
    assert probe["test"]["ok"] and {"sm_80", "sm_90a"} <= set(probe["toolkit"]["targets"])
    assert {"nvcc", "cicc", "ptxas", "fatbinary", "libdevice", "host"} <= set(
        probe["toolkit"]["tools"]
    )


@pytest.mark.parametrize(
    "way", ["wrapper", "script", "link", "ccache", "launcher", "another layout"]
)
def test_the_real_compiler_is_found(warm_cupack, tmp_path, way):
    real = real_tools()["nvcc"]
    folder = tmp_path / "bin"
    folder.mkdir()
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    if way in ("ccache", "launcher") and not shutil.which("ccache"):
        pytest.skip("needs ccache")
    if way == "wrapper":
        write(folder, {"nvcc": script("nvcc", "export WRAPPED=1")})
    elif way == "script":
        write(folder, {"nvcc": script("nvcc")})
    elif way == "link":
        (folder / "nvcc").symlink_to(real)
    elif way == "ccache":
        for name in ("nvcc", "gcc"):
            (folder / name).symlink_to(shutil.which("ccache"))
    elif way == "launcher":
        env["CUDACXX"] = f"ccache {real}"
    else:
        env["CUDA_HOME"] = toolkit(tmp_path / "site-packages/nvidia/cu13").parents[1]
    probe = warm_cupack.json("probe", env=env)
    assert probe["toolkit"]["identity"] == warm_cupack.json("probe")["toolkit"]["identity"]
    source = project(tmp_path / "src")
    assert build(warm_cupack, f"-DWAY={len(way)}", env=env).image() == plain_nvcc(source, "k.cu")


@pytest.mark.parametrize("prefix", TOOLKITS, ids=lambda prefix: prefix.name)
def test_condas_layout(warm_cupack, prefix):
    tools = warm_cupack.json("probe", env={"CUDA_HOME": prefix})["toolkit"]["tools"]
    for role in ("cicc", "ptxas", "libdevice"):
        assert tools[role]["path"].startswith(str(prefix.resolve()))


def test_the_search_order_and_its_reasons(warm_cupack, tmp_path):
    def wrapper(name):
        return write(tmp_path / name, {"bin/nvcc": script("nvcc")})

    order = [
        "CUPACK_NVCC",
        "CUDACXX",
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_ROOT",
        "CUDA_TOOLKIT_ROOT_DIR",
    ]
    env = {name: wrapper(name) for name in order}
    assert warm_cupack.json("probe", "--nvcc", "nvcc", env=env)["toolkit"]["chosen_by"] == "--nvcc"
    for name in order:
        found = warm_cupack.json("probe", env=env)["toolkit"]
        assert (found["chosen_by"], found["nvcc"]) == (name, str(env.pop(name) / "bin/nvcc"))
        assert "PATH names another compiler" in found["passed_over"][-1]
    found = warm_cupack.json("probe", env={"CUDA_HOME": "/nowhere"})["toolkit"]
    assert found["chosen_by"] == "PATH" and "CUDA_HOME is '/nowhere'" in found["passed_over"][0]

    for name in ("cuda-9.2", "cuda-12.10", "cuda-12.9"):
        wrapper(f"roots/{name}")
    env = {**without_toolkit(tmp_path / "path"), "CUPACK_CUDA_ROOTS": tmp_path / "roots"}
    assert "cuda-12.10" in warm_cupack.json("probe", env=env)["toolkit"]["nvcc"]


def test_a_named_compiler_that_is_none_is_an_error(warm_cupack, tmp_path):
    assert "'/nowhere'" in warm_cupack("probe", "--nvcc", "/nowhere", code=2).stderr
    assert "CUPACK_NVCC" in warm_cupack("probe", env={"CUPACK_NVCC": tmp_path}, code=2).stderr
    assert "is not nvcc" in warm_cupack("probe", "--nvcc", "gcc", code=2).stderr
    assert "--ccbin" in warm_cupack("probe", "--ccbin", "/nowhere", code=2).stderr


def test_without_nvcc_it_says_how_to_get_one(cupack, tmp_path):
    project(tmp_path / "src")
    said = build(cupack, env=without_toolkit(tmp_path / "path"), code=1).stderr
    assert "no CUDA compiler" in said and "install a CUDA toolkit" in said


@pytest.mark.parametrize("role", ["cicc", "ptxas"])
def test_a_replaced_tool_is_another_toolchain(cupack, tmp_path, role):
    project(tmp_path / "src")
    nvcc = toolkit(tmp_path / "cuda", **{role: script(role, "# one")})
    build(cupack, "--nvcc", nvcc)
    replace_tool(tmp_path / "cuda", role, script(role, "# two"))
    built = build(cupack, "--nvcc", nvcc)
    assert built.steps["cicc"] == 1 and built.reason() == "the toolchain changed"


def test_a_script_that_only_starts_nvcc_is_a_link_until_it_does_more(cupack, tmp_path):
    source = project(tmp_path / "src")
    nvcc = write(tmp_path, {"bin/nvcc": script("nvcc")}) / "bin/nvcc"
    plain = build(cupack, "--nvcc", real_tools()["nvcc"]).image()
    assert build(cupack, "--nvcc", nvcc, out="other").steps == {}
    write(tmp_path, {"bin/nvcc": script("nvcc", 'set -- $MORE "$@"')})
    assert build(cupack, "--nvcc", nvcc).image() == plain
    renamed = build(cupack, "--nvcc", nvcc, env={"MORE": "-Dk=renamed"}).image()
    assert renamed == plain_nvcc(source, "k.cu", "sm_80", "-Dk=renamed") != plain


def test_a_host_compiler_from_nvccs_flags_is_in_the_key(cupack, tmp_path):
    project(tmp_path / "src")
    build(cupack)
    other = write(tmp_path, {"other-g++": '#!/bin/sh\nexec g++ "$@"\n'}) / "other-g++"
    env = {"NVCC_PREPEND_FLAGS": f" -ccbin={other}"}
    assert build(cupack, env=env).reason() == "the toolchain changed"
    host = cupack.json("probe", env=env)["host_compiler"]
    assert (host["path"], host["chosen_by"]) == (str(other), "NVCC_PREPEND_FLAGS")
    assert build(cupack, "--ccbin", "gcc", env=env).steps == {}


def test_an_unsupported_gcc_names_both_versions_and_a_way_out(warm_cupack, tmp_path):
    project(tmp_path / "src")
    future = """\
        #!/bin/sh
        [ "$1" = -dumpfullversion ] && exec echo 99.1.0
        exec g++ -U__GNUC__ -D__GNUC__=99 "$@"
    """
    folder = write(tmp_path / "bin", {"g++-99": future, "g++-9": '#!/bin/sh\nexec g++ "$@"\n'})
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    said = build(warm_cupack, "--ccbin", folder / "g++-99", env=env, code=1).stderr
    assert "supports GCC up to version 1" in said and "is gcc 99.1.0" in said
    suggested = said.split("pass --ccbin ")[1].strip()
    build(warm_cupack, "--ccbin", suggested, env=env)


def test_a_plan_that_is_not_understood_is_left_to_nvcc(cupack, tmp_path):
    source = project(tmp_path / "src")
    odd = script("nvcc", 'case "$*" in *--dryrun*) echo \'#$ polish "x"\' >&2;; esac')
    built = build(cupack, "--nvcc", write(tmp_path, {"nvcc": odd}) / "nvcc")
    assert "does not recognise nvcc's plan (it has a step 'polish')" in built.stderr
    assert built.steps == {"nvcc": 1} and built.image() == plain_nvcc(source, "k.cu")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--no-such-flag", "Unknown option '--no-such-flag'"),
        ("-arch=sm_90", "--targets"),
        ("-rdc=true", "relocatable"),
        ("-dlto", "link-time optimisation"),
        ("--generate-dependencies", "--depfile"),
        ("--list-gpu-arch", "print instead of compiling"),
        ("-ccbin=gcc", "--ccbin"),
        ("-optf=missing.txt", "missing.txt"),
    ],
)
def test_flags_that_cannot_work(warm_cupack, tmp_path, flag, words):
    project(tmp_path / "src")
    said = build(warm_cupack, "--flag", flag, code=2).stderr
    assert words in said and said.count("cupack: error") == 1
