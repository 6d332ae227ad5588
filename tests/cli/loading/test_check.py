"""cupack check, offline and on the stand-in driver."""

import pytest
from support.harness import needs, write
from support.loading import driver_log, needs_no_driver, stand_in


def targets_of(result):
    return [[module["target"] for module in gpu["modules"]] for gpu in result["gpus"]]


def test_a_fleet_is_every_gpu_with_every_driver(cupack, sample):
    sample("80,90a,compute_80")
    gpus = ["--gpu", "8.9, SM_90", "--gpu", "120@13.9;8.9"]
    result = cupack.json("check", "tree", *gpus, "--driver", "13.2,520.61.05", code=1)
    assert [(gpu["compute_capability"], gpu["driver"], gpu["ok"]) for gpu in result["gpus"]] == [
        ("8.9", "13.2", True),
        ("8.9", "11.8", False),
        ("9.0", "13.2", True),
        ("9.0", "11.8", False),
        ("12.0", "13.9", True),
    ]
    assert targets_of(result) == [["sm_80"], [None], ["sm_90a"], [None], ["compute_80"]]
    assert not result["ok"]
    assert "update the driver" in result["gpus"][1]["modules"][0]["rejected"][0]["remedy"]


def test_a_pair_that_cannot_exist_is_passed_over(cupack, sample):
    sample("80,120")
    result = cupack("check", "tree", "--gpu", "8.6,12.0", "--driver", "12.4,700", code=1)
    assert [line for line in result.stdout.splitlines() if not line.startswith(" ")] == [
        "compute capability 8.6 with a CUDA 12.4 driver",
        "compute capability 8.6",
        "compute capability 12.0",
    ]
    assert "no machine has compute capability 12.0 with a CUDA 12.4 driver" in result.stderr


def test_a_gpu_that_no_given_driver_supports_fails_the_check(cupack, sample):
    sample("80")
    result = cupack.json("check", "tree", "--gpu", "7.0,8.0", "--driver", "13.1", code=1)
    assert [gpu["ok"] for gpu in result["gpus"]] == [False, True]
    for options, words in [
        (["--gpu", "8.0,12.0@12.4"], "that GPU needs a driver for CUDA 12.8"),
        (["--gpu", "8.9", "--driver", "13.2,470"], "that GPU needs a driver for CUDA 11.8"),
    ]:
        assert words in cupack("check", "tree", *options, code=1).stderr


def test_a_driver_past_the_tables_is_not_guessed_at(cupack, tmp_path):
    ptx = ".version 10.0\n.target sm_80\n.visible .entry k() { ret; }\n"
    recipe = '[package]\nname = "p"\nversion = "1"\n[[module]]\nname = "m"\nprebuilt = "k.ptx"'
    cupack("build", write(tmp_path / "source", {"cupack.toml": recipe, "k.ptx": ptx}), "-o", "tree")
    said = cupack("check", "tree", "--gpu", "9.0@700.1", code=2).stderr
    assert "cannot tell whether driver 700.1 supports CUDA 14.0" in said


def test_an_archive_of_some_parts_answers_for_those(cupack, sample, tmp_path):
    sample("80,90")
    cupack("pack", "tree", "-o", "parts", "--split")
    result = cupack("check", "parts/sample-1.2.0-common.tar.zst", "--gpu", "9.0", code=1)
    assert "sm_90 would run, but was left out" in result.stdout


def test_modules_can_be_chosen(cupack, sample):
    sample("90", ["one", "two", "text"])
    check = ["check", "tree", "--gpu", "9.0"]
    result = cupack.json(*check, "--modules", "one,two", "--except", "one")
    assert [module["name"] for module in result["gpus"][0]["modules"]] == ["two"]
    assert "did you mean 'two'" in cupack(*check, "--except", "twoo", code=2).stderr


def test_without_gpu_every_module_is_loaded_on_every_gpu(cupack, sample, tmp_path):
    sample("90,compute_80", ["caller", "one"])
    env = stand_in(tmp_path, gpus="8.6,9.0", refuse="sm_90=209")
    result = cupack.json("check", "tree", env=env)
    assert targets_of(result) == [["compute_80", "compute_80"], ["sm_90", "compute_80"]]
    assert [module["loaded"] for module in result["gpus"][1]["modules"]] == [False, True]
    assert driver_log(tmp_path, "load") == ["load compute_80", "load sm_90"]
    text = cupack("check", "tree", env=env).stdout
    assert "GPU 1, Stand-in GPU 1: compute capability 9.0 with a CUDA 13.0 driver" in text
    assert "sm_90 was refused by the driver" in text
    cupack("check", "tree", env=stand_in(tmp_path, gpus="7.5"), code=1)
    assert "--gpu" in cupack("check", "tree", env=stand_in(tmp_path, gpus="none"), code=1).stderr


@needs_no_driver
def test_without_a_driver_it_points_to_gpu(cupack, sample):
    sample("90")
    message = cupack("check", "tree", code=1).stderr
    assert "no NVIDIA driver" in message and "--gpu" in message


@needs("nvcc")
def test_a_host_library_is_judged_by_its_targets(warm_cupack, tmp_path):
    recipe = """
        [package]
        name = "host"
        version = "1"
        [[module]]
        name = "lib"
        kind = "static"
        sources = ["lib.cu"]
        """
    write(tmp_path / "source", {"cupack.toml": recipe, "lib.cu": "__global__ void run() {}"})
    warm_cupack("build", "source", "-o", "tree", "--targets", "80")
    result = warm_cupack.json("check", "tree", "--gpu", "8.6,9.0,8.6@11.1", code=1)
    assert targets_of(result) == [["sm_80"], [None], [None]]


def test_a_damaged_package_is_exit_3(cupack, sample):
    next(sample("90").rglob("*.fatbin")).write_bytes(b"x")
    cupack("check", "tree", "--gpu", "9.0", code=3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--gpu", "H100"], "'H100' is not a compute capability"),
        (["--gpu", "12"], "'12' is not a compute capability"),
        (["--gpu", " "], "--gpu is empty"),
        (["--gpu", "8.9@"], "'' is not a driver version"),
        (["--gpu", "8.9", "--driver", "12040"], "'12040' is not a driver version"),
        (["--gpu", "8.9", "--driver", "390.1"], "'390.1' is not a driver version"),
        (["--gpu", "8.0", "--driver", "47"], "'47' is not a driver version"),
        (["--driver", "12.4"], "--driver needs --gpu"),
    ],
)
def test_bad_usage(cupack, options, words):
    assert words in cupack("check", "tree", *options, code=2).stderr
