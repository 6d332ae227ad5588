"""The C++ example, as far as it goes without a real GPU. tests/gpu checks its result."""

from pathlib import Path

from support.harness import needs, run
from support.loading import compile_with_bundled, driver_log, install_bundled, stand_in


@needs("nvcc")
def test_it_loads_the_embedded_image_or_says_why_not(warm_cupack, tmp_path):
    prefix, _ = install_bundled(warm_cupack, "90")
    program = compile_with_bundled(warm_cupack, prefix, Path(__file__).with_name("argmax.cpp"))
    assert "finds no GPU" in run(program, env=stand_in(tmp_path, gpus="none"), code=1).stderr
    # The runtime library will not work with a stand-in, but libcupack has loaded the image by then.
    run(program, env=stand_in(tmp_path), code=1)
    assert driver_log(tmp_path, "load") == ["load sm_90"]
