"""The manual's first page, run as it is written."""

import os
import re

import pytest
from support.harness import PROGRAM, ROOT, needs, run, write
from support.loading import INCLUDE, LIBRARY, has_driver


@needs("nvcc", "pkg-config")
@pytest.mark.parametrize("launch", [False, True], ids=["up to the launch", "launch"])
def test_getting_started(warm_cupack, tmp_path, launch):
    if launch and not has_driver():
        pytest.skip("needs a GPU")
    page = (ROOT / "docs/getting-started.md").read_text()
    kernel, program = re.findall(r"```cuda\n(.*?)```", page, re.DOTALL)
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    uninstalled = f"Cflags: -I{INCLUDE}\nLibs: -L{LIBRARY} -lcupack\n"
    uninstalled += "Name: libcupack\nDescription: from the build folder\nVersion: 1\n"
    write(tmp_path, {"ops/scale.cu": kernel, "main.cu": program, "pc/libcupack.pc": uninstalled})
    env = {
        **warm_cupack.env,
        "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": tmp_path / "pc",
        "LD_LIBRARY_PATH": f"{LIBRARY}:{os.environ.get('LD_LIBRARY_PATH', '')}",
    }
    script = "\n".join(commands if launch else commands[:-1])
    said = run("sh", "-ec", script, cwd=tmp_path, env=env).stdout
    assert "sm_80" in said and "compute_90" in said and (tmp_path / "main").exists()
    assert said.endswith("\n42\n") == launch
