import threading
from functools import partial

import pytest

from basketry.core.model.activity import TEAM
from basketry.pipeline.overlap import overlapped


def test_calls_run_side_by_side_and_give_their_results_in_order():
    together = threading.Barrier(3, timeout=30)

    def call(number):
        together.wait()
        return number

    assert list(overlapped([partial(call, number) for number in range(6)], 3)) == list(range(6))


def test_after_a_failure_running_calls_end_and_no_other_starts():
    began, ended = threading.Event(), []

    def fail():
        began.wait(30)
        raise ValueError("full")

    def slow():
        began.set()
        threading.Event().wait(0.5)
        ended.append("slow")

    with pytest.raises(ValueError, match="full"):
        list(overlapped([fail, slow, partial(ended.append, "late")], 2))
    assert ended == ["slow"]


def test_an_interrupt_cancels_the_running_jobs():
    began, cancelled = threading.Event(), threading.Event()

    def job():
        with TEAM.get().job(cancelled.set):
            began.set()
            cancelled.wait(30)

    results = overlapped([partial(began.wait, 30), job], 2)
    next(results)
    with pytest.raises(KeyboardInterrupt):
        results.throw(KeyboardInterrupt)
    assert cancelled.is_set()
