"""The engine interface, with work that is no algorithm of ours."""

import gc
import time
from types import SimpleNamespace

import numpy as np
import pytest

from basketry import BasketryError, InputError
from basketry.core.engines import open_engine
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.model.engine import Split
from basketry.core.model.options import Setup
from basketry.core.model.run import Run


@pytest.fixture
def workers(engine):
    return open_engine(Setup(engine=engine, threads=3))


def numbers():
    """Work that yields a range's numbers, and gives half away whenever it is asked to."""

    def work(span, should_split):
        while span:
            if len(span) > 1 and should_split():
                yield Split([span[len(span) // 2 :]])
                yield "split"
                span = span[: len(span) // 2]
            yield span[0]
            span = span[1:]

    return work


def test_a_heavy_task_is_split_and_nothing_is_lost_or_doubled(workers):
    results = workers.run(numbers(), [range(300)], Run()).collect()
    assert "split" in results
    assert sorted(result for result in results if result != "split") == list(range(300))


def test_with_a_limit_tasks_run_in_order(workers):
    assert list(workers.search(numbers(), [range(50), range(50, 99)], Run(limit=5))) == list(range(99))


def test_a_deadline_keeps_what_was_found(workers):
    def endless(_task, _split):
        yield "found"
        while True:
            time.sleep(0.01)
            yield None

    run = Run(deadline=time.time() + (0.2 if workers.name == "local" else 8))
    assert (workers.run(endless, [0], run).collect(), run.outcome, run.stopped_by) == (["found"], "stopped", "timeout")


def test_chunks_meet_by_key(workers):
    pairs = workers.spread([(n % 3, n) for n in range(12)])
    assert sorted(pairs.group(lambda key, chunks: [(key, sum(chunks))], 3)) == [(0, 18), (1, 22), (2, 26)]


def test_a_failing_task_ends_the_run(workers):
    def work(task, _split):
        if task:
            raise InputError("task 1 is bad")
        while True:
            time.sleep(0.01)
            yield None

    with pytest.raises(BasketryError, match=r"^task 1 is bad$"):
        workers.run(
            work, [1, 0], Run(deadline=time.time() + 60 if workers.name == "local" else time.time() + 5)
        ).collect()


def test_chunks_of_one_type_are_set_aside(workers):
    words, others = workers.spread([1, "a", 2, "b"]).set_aside(str)
    assert (sorted(words), sorted(others), sorted(others.collect())) == (["a", "b"], [1, 2], [1, 2])


@pytest.mark.spark
def test_chunks_of_many_rows_stay_whole(spark, monkeypatch):
    monkeypatch.setattr("basketry.core.engines.spark.stage._FETCH_BYTES", 1 << 22)
    sizes = [0, 10, 300_000, 700_000, 700_001]
    pairs = open_engine(Setup(engine="spark")).spread([(size % 2, np.arange(size)) for size in sizes])
    found = sorted(pairs.group(lambda _key, chunks: chunks, 2), key=len)
    assert all(np.array_equal(chunk, np.arange(size)) for chunk, size in zip(found, sizes, strict=True))


@pytest.mark.spark
def test_the_number_of_tasks_follows_the_data(spark):
    def tasks(chunks):
        return len(chunks.map(lambda own: [len(list(own))]).collect())

    engine = open_engine(Setup(engine="spark"))
    assert tasks(engine.spread([SimpleNamespace(nbytes=1 << 26)] * 7)) == 7
    assert tasks(engine.spread([SimpleNamespace(nbytes=100)] * 7)) == 2
    assert tasks(engine.rows_of(spark.range(0, 10, 1, 5)).keep()) == 1
    engine.expect(100 << 26)
    assert engine.workers == 100


@pytest.mark.spark
def test_a_shared_array_is_sent_once_for_all_rounds(spark, monkeypatch):
    sent, broadcast = [], type(spark.sparkContext).broadcast
    monkeypatch.setattr(type(spark.sparkContext), "broadcast", lambda *given: sent.append(1) or broadcast(*given))
    shared = np.arange(1 << 18)

    def work(task, _split):
        yield int(shared[task]), shared.flags.writeable
        if task < 2:
            yield Split([task + 1])

    assert sorted(open_engine(Setup(engine="spark")).run(work, [0], Run())) == [(0, True), (1, True), (2, True)]
    assert len(sent) == 1


def test_kept_chunks_spill_and_give_their_memory_back():
    engine = LocalEngine(threads=2, memory=40_000)
    kept = engine.spread(range(20)).each(lambda n: np.full(500, n)).keep()
    for _ in range(2):
        assert sorted(int(chunk.sum()) for chunk in kept) == [500 * n for n in range(20)]
    assert not engine.budget.take(5_000)
    del kept
    gc.collect()
    assert engine.budget.take(10_000)


def test_a_failure_after_a_task_frees_the_idle_threads():
    def refuse(chunks):
        for chunk in chunks:
            time.sleep(0.05)
            raise InputError(chunk)

    with pytest.raises(InputError, match="bad row"):
        LocalEngine(threads=3).run(lambda task, _split: iter([task, task]), ["bad row"], Run()).map(refuse).collect()
