"""The C example on the stand-in driver. tests/gpu checks its result on a real GPU."""

from support.harness import needs, run
from support.loading import compile_c_example, driver_log, install_bundled, stand_in


@needs("nvcc")
def test_it_launches_a_kernel_or_says_why_not(warm_cupack, tmp_path):
    prefix, key = install_bundled(warm_cupack, "90")
    program = compile_c_example(tmp_path)
    run(program, "cupack-kernels", key, env={**stand_in(tmp_path), "CUPACK_PATH": prefix})
    assert driver_log(tmp_path, "launch") == ["launch softmax_f32 on 0: 1 1 1 32 1 1 0"]
    result = run(program, prefix, key, env=stand_in(tmp_path, gpus="8.6"), code=1)
    assert "build for sm_86" in result.stderr
