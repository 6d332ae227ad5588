"""libcupack in a child of fork."""

import pytest
from support.loading import CALLS, needs_no_driver, ok, refused, run_calls, stand_in

OPEN = "set unsigned 1 open ./tree"


@pytest.mark.parametrize("start", ["set context 0", "kernel one run 0", "kernel two run 0"])
def test_a_child_of_a_process_that_started_cuda_is_told_so(sample, tmp_path, start):
    sample("90", ["one", "two"])
    steps = [OPEN, start, "fork 1", "launch one run 0 32"]
    refused(run_calls(CALLS, tmp_path, steps, stand_in(tmp_path))[-1], "NO_DRIVER", "was forked")


def test_a_child_that_was_forked_before_that_can_launch(sample, tmp_path):
    sample("90")
    ok(run_calls(CALLS, tmp_path, [OPEN, "fork 1", "launch one run 0 32"], stand_in(tmp_path))[1])


@needs_no_driver
def test_a_child_forked_while_a_thread_opens_the_driver_gets_an_answer(sample, tmp_path):
    sample("90")
    replies = run_calls(CALLS, tmp_path, [OPEN, "fork 100", "kernel one run 0"])
    assert [reply["status"] for reply in replies[1:]] == ["CUPACK_ERROR_NO_DRIVER"] * 100
