"""What probe and build make of nvidia-smi and the driver library."""

import os

import pytest
from support.building import build, nvidia_smi, project
from support.harness import BUILD, needs, write

H200 = "0, NVIDIA H200, 9.0, 580.178.04, 143771 MiB"
OLD_SMI = 'Field "compute_cap" is not a valid field to query.'


def machine(folder, driver="none"):
    """Variables for a machine with that folder's nvidia-smi, and a driver with those GPUs."""
    return {
        "PATH": f"{folder}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": BUILD / "tests/gpu/stand_in",
        "FAKE_CUDA_GPUS": driver,
    }


def capabilities(probe):
    return [gpu["compute_capability"] for gpu in probe["gpus"]]


def targets(cupack, env, *options, code=0):
    """Builds a recipe whose one module is for no target, which is enough to choose them."""
    body = '[[module]]\nsources = ["k.cu"]\nonly = ["<30"]'
    project(cupack.folder / "src", body=body, targets=None)
    return build(cupack, *options, env=env, code=code)


def test_a_working_machine(warm_cupack, tmp_path):
    env = machine(nvidia_smi(tmp_path / "bin", H200))
    probe = warm_cupack.json("probe", env=env)
    assert probe["driver"] == {"cuda": "13.0", "version": "580.178.04"}
    gpu = {"index": 0, "name": "NVIDIA H200", "compute_capability": "9.0"}
    assert probe["gpus"] == [{**gpu, "memory_bytes": 143771 << 20}]
    assert "NVIDIA H200, compute capability 9.0, 143771 MiB" in warm_cupack("probe", env=env).stdout


def test_an_old_nvidia_smi_leaves_it_to_the_driver_library(warm_cupack, tmp_path):
    folder = nvidia_smi(tmp_path / "bin", OLD_SMI, code=2)
    assert capabilities(warm_cupack.json("probe", env=machine(folder, "7.5"))) == ["7.5"]
    probe = warm_cupack.json("probe", env={**machine(folder), "FAKE_CUDA_INIT_ERROR": 803})
    assert probe["gpus"] == [] and OLD_SMI in probe["notes"][0] and len(probe["notes"]) >= 2


@pytest.mark.parametrize(
    "message",
    ["Failed to initialize NVML: Driver/library version mismatch", "No devices were found"],
)
@pytest.mark.parametrize("code", [0, 18])
def test_a_complaint_is_quoted_and_is_no_gpu(warm_cupack, tmp_path, message, code):
    probe = warm_cupack.json("probe", env=machine(nvidia_smi(tmp_path / "bin", message, code)))
    assert probe["gpus"] == [] and probe["driver"] is None and message in probe["notes"][0]


@pytest.mark.parametrize("word", ["[N/A]", "[Not Supported]", "[Insufficient Permissions]"])
def test_an_unknown_field_does_not_lose_the_gpu(warm_cupack, tmp_path, word):
    rows = f"0, {word}, 8.6, 550.54, {word}\n1, Odd, with commas, {word}, 550.54, 1 MiB"
    probe = warm_cupack.json("probe", env=machine(nvidia_smi(tmp_path / "bin", rows, banner=word)))
    assert probe["gpus"] == [
        {"index": 0, "name": None, "compute_capability": "8.6", "memory_bytes": None},
        {
            "index": 1,
            "name": "Odd, with commas",
            "compute_capability": None,
            "memory_bytes": 1 << 20,
        },
    ]
    assert probe["driver"]["cuda"] == "12.4"


def test_an_nvidia_smi_that_never_returns_is_given_up(warm_cupack, tmp_path):
    folder = write(tmp_path / "bin", {"nvidia-smi": "#!/bin/sh\nsleep 600\n"})
    probe = warm_cupack.json("probe", env={**machine(folder), "CUPACK_PROBE_TIMEOUT": 1})
    assert probe["gpus"] == [] and "no answer in 1 s" in probe["notes"][0]


def test_a_slow_nvidia_smi_is_waited_for(warm_cupack, tmp_path):
    folder = write(
        tmp_path / "bin", {"nvidia-smi": f"#!/bin/sh\n[ $# = 0 ] || sleep 3\necho {H200}\n"}
    )
    assert capabilities(warm_cupack.json("probe", env=machine(folder))) == ["9.0"]


def test_without_nvidia_smi_the_driver_library_is_asked(warm_cupack, tmp_path):
    env = {**machine(tmp_path, "8.7"), "PATH": tmp_path, "CUPACK_CUDA_ROOTS": tmp_path}
    probe = warm_cupack.json("probe", env=env)
    assert capabilities(probe) == ["8.7"] and probe["toolkit"] is None


@needs("nvcc")
def test_native_is_every_gpu_once(warm_cupack, tmp_path):
    rows = f"{H200}\n1, A10, 8.6, 580.1, 1 MiB\n2, A10, 8.6, 580.1, 1 MiB"
    env = machine(nvidia_smi(tmp_path / "bin", rows))
    assert targets(warm_cupack, env, "--targets", "native").receipt["targets"] == ["sm_86", "sm_90"]
    assert targets(warm_cupack, env).receipt["targets_from"] == "the GPUs present"


@needs("nvcc")
def test_given_targets_need_no_probe(warm_cupack, tmp_path):
    folder = write(tmp_path / "bin", {"nvidia-smi": f"#!/bin/sh\ntouch '{tmp_path}/asked'\n"})
    targets(warm_cupack, machine(folder), "--targets", "80")
    assert not (tmp_path / "asked").exists()


@needs("nvcc")
def test_no_gpu(warm_cupack, tmp_path):
    env = machine(nvidia_smi(tmp_path / "bin", "No devices were found", 6))
    said = targets(warm_cupack, env, "--targets", "native", code=1).stderr
    assert "No devices were found" in said and "--targets 80,90" in said
    assert "all-major" in targets(warm_cupack, env).receipt["targets_from"]


@needs("nvcc")
@pytest.mark.parametrize(
    ("gpu", "best"), [("8.9", "sm_89"), ("9.5", "sm_90"), ("31.0", "compute_")]
)
def test_a_gpu_newer_than_the_toolkit_gets_what_will_run(warm_cupack, tmp_path, gpu, best):
    env = machine(nvidia_smi(tmp_path / "bin", f"0, Future, {gpu}, 700.1, 1 MiB"))
    built = targets(warm_cupack, env, "--targets", "native")
    assert built.receipt["targets"][0].startswith(best)
    assert ("is the best that runs" in built.stderr) == (gpu != "8.9")


def test_among_unlike_gpus_the_driver_says_which_index_is_which(warm_cupack, tmp_path):
    rows = "0, Tesla P4, 6.1, 580.1, 1 MiB\n1, H100, 9.0, 580.1, 1 MiB"
    env = {**machine(nvidia_smi(tmp_path / "bin", rows), "9.0,6.1"), "CUDA_VISIBLE_DEVICES": "0"}
    probe = warm_cupack.json("probe", env=env)
    assert capabilities(probe) == ["9.0"] and "hides 1 of 2 GPUs" in probe["notes"][0]
