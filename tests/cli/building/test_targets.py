"""Where a build's targets come from, and which it refuses."""

import re

import pytest
from support.building import build, project, real_tools
from support.harness import TOOLKITS, needs, run, write

pytestmark = needs("nvcc")
FOR_NO_TARGET = '[[module]]\nsources = ["k.cu"]\nonly = ["<30"]'


def choose(cupack, *options, recipe=None, code=0, **env):
    project(cupack.folder / "src", body=FOR_NO_TARGET, targets=recipe)
    return build(cupack, *options, env=env, code=code)


def names(built):
    return " ".join(built.receipt["targets"])


def cuda_major(cupack):
    return int(cupack.json("probe")["toolkit"]["version"].split(".")[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8.0;8.6 9.0+PTX", "sm_80 sm_86 sm_90 compute_90"),
        ("SM_90A", "sm_90a"),
        ("86-virtual;120-virtual", "compute_86 compute_120"),
        ("12.1,100,75", "sm_75 sm_100 sm_121"),
        ("35?,80", "sm_80"),
    ],
)
def test_spellings(warm_cupack, text, expected):
    assert names(choose(warm_cupack, "--targets", text)) == expected


@pytest.mark.parametrize("word", ["8.0a", "90f", "sm_9", "", "ampere"])
def test_what_is_no_target_is_quoted(warm_cupack, word):
    assert f"'{word}'" in choose(warm_cupack, "--targets", word, code=2).stderr


def test_cuda_13_says_what_it_dropped_and_renamed(warm_cupack):
    if cuda_major(warm_cupack) < 13:
        pytest.skip("needs CUDA 13")
    dropped = choose(warm_cupack, "--targets", "70", code=2).stderr
    assert "no longer supports it" in dropped and '"70?"' in dropped
    assert "renamed it to sm_110" in choose(warm_cupack, "--targets", "101", code=2).stderr


def test_a_target_newer_than_the_toolkit_names_the_toolkit_needed(warm_cupack):
    assert "needs a toolkit newer than" in choose(warm_cupack, "--targets", "310", code=2).stderr
    for old in (toolkit for toolkit in TOOLKITS if "12." in toolkit.name):
        assert (
            "needs CUDA 13.0" in choose(warm_cupack, "--targets=110", "--nvcc", old, code=2).stderr
        )


def test_precedence(warm_cupack):
    env = {
        "CUPACK_TARGETS": "80",
        "CUDA_COMPUTE_CAP": "89",
        "CUDAARCHS": "75;86-real",
        "TORCH_CUDA_ARCH_LIST": "Hopper",
    }
    first = choose(warm_cupack, "--targets", "87", recipe="[86]", **env)
    assert names(first) == "sm_87" and "CUDAARCHS is '75;86-real', but --targets" in first.stderr
    assert names(choose(warm_cupack, recipe="[86]", **env)) == "sm_80"
    del env["CUPACK_TARGETS"]
    assert names(choose(warm_cupack, recipe="[8.6]", **env)) == "sm_86"
    for expected in ["sm_89", "sm_75 compute_75 sm_86", "sm_90 compute_90"]:
        built = choose(warm_cupack, **env)
        assert names(built) == expected and f"(from {next(iter(env))})" in built.stderr
        del env[next(iter(env))]


@pytest.mark.parametrize("word", ["all", "all-major"])
@pytest.mark.parametrize("toolkit", [None, *TOOLKITS], ids=lambda t: t.name if t else "default")
def test_all_means_what_it_means_to_nvcc(warm_cupack, toolkit, word):
    nvcc = toolkit / "bin/nvcc" if toolkit else real_tools()["nvcc"]
    plan = run(nvcc, "--dryrun", "--fatbin", f"-arch={word}", "k.cu").stderr
    found = re.findall(r"kind=(elf|ptx),sm=(\d+)", plan)
    expected = {("sm_" if kind == "elf" else "compute_") + number for kind, number in found}
    assert (
        set(choose(warm_cupack, "--targets", word, "--nvcc", nvcc).receipt["targets"]) == expected
    )


def test_only_builds_a_hopper_kernel_for_hopper_alone(warm_cupack, tmp_path):
    files = {"k.cu": '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }'}
    project(tmp_path / "src", files, targets="[90, 120]")
    assert "cannot build 'k' for sm_" in build(warm_cupack, code=1).stderr
    with open(tmp_path / "src/cupack.toml", "a") as recipe:
        recipe.write('only = ["90a"]\n')
    assert list(build(warm_cupack).rows) == [("k", "sm_90a")]
    write(tmp_path, {"main.c": "#include <demo/config.h>\nint main(void) { return DEMO_HAS_K; }"})
    assert build(warm_cupack, "--targets", "120").rows["k", None]["status"] == "skipped"
    run("sh", "-c", "cc -Iout/include main.c && ./a.out", cwd=tmp_path)
