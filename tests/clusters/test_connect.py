"""A real Spark Connect server whose messages are small, used as it is and as a serverless platform allows."""

import os
import signal
import sys
import threading
import time
import uuid
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

import basketry
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.model.activity import SECTION
from basketry.core.model.engine import Split
from basketry.core.model.run import Run
from tests.support.clusters import connect_server, wait_until
from tests.support.pipelines import small_shop, tables_of

LIMIT = 6 << 20
"""Of a message in either direction. It stands for the usual 128 MiB."""
DAY = ["--date", "2026-01-02"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    grpc = {"maxInboundMessageSize": LIMIT, "arrow.maxBatchSize": LIMIT * 9 // 10}  # The share that it has by default.
    settings = [word for name, value in grpc.items() for word in ("--conf", f"spark.connect.grpc.{name}={value}")]
    with connect_server(tmp_path_factory.mktemp("connect"), *settings) as server:
        yield f"{server}/;session_id={uuid.uuid4()}"  # Each session starts Python workers of its own.


@pytest.fixture(scope="module")
def session(address):
    channel = DefaultChannelBuilder(address, channelOptions=[("grpc.max_receive_message_length", LIMIT)])
    session = SparkSession.builder.channelBuilder(channel).getOrCreate()
    session.client._allow_arrow_batch_chunking = False  # As before Spark 4.1, which cuts up large results itself.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")  # As `builder.remote` does, which takes no channel.
        yield session
    session.stop()


@pytest.fixture
def serverless(monkeypatch):
    """Caching and settings are refused. Only pyspark itself may still read the settings that it needs."""

    def refuse(*_arguments, **_options):
        raise RuntimeError("[NOT_SUPPORTED_WITH_SERVERLESS]")

    def get(*arguments, allowed=RuntimeConf.get):
        return (allowed if sys._getframe(1).f_globals["__name__"].startswith("pyspark.") else refuse)(*arguments)

    for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(DataFrame, name, refuse)
    for name, replacement in {"set": refuse, "unset": refuse, "get": get}.items():
        monkeypatch.setattr(RuntimeConf, name, replacement)


@pytest.fixture(params=["caching", "serverless"])
def engine(request, session):
    if request.param == "serverless":
        request.getfixturevalue("serverless")
    return SparkEngine(session)


@pytest.fixture(scope="module")
def large():
    """More than two messages, which no compression shrinks."""
    return np.random.default_rng(0).integers(0, 2**62, 2 * LIMIT // 8 + 1)


@pytest.mark.usefixtures("session", "serverless")
def test_a_pipeline_runs_without_caching_or_settings(cli, address, tmp_path):
    assert cli("run", small_shop(tmp_path, "expected"), *DAY).code == 0
    outcome = cli("run", small_shop(tmp_path), *DAY, "--master", address)
    assert outcome.code == 0, outcome.err
    assert tables_of(tmp_path / "gold") == tables_of(tmp_path / "expected")


def test_a_job_is_described_and_an_interrupt_cancels_it(session, tmp_path):
    engine, started = SparkEngine(session), tmp_path / "started"

    def endless(_chunk):
        started.with_suffix(".part").write_text(TaskContext.get().getLocalProperty("spark.job.description"))
        started.with_suffix(".part").rename(started)
        time.sleep(600)

    def interrupt():
        wait_until(started.exists)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start with it ignored.
    threading.Thread(target=interrupt, daemon=True).start()
    SECTION.set("pairs")
    with pytest.raises(KeyboardInterrupt):
        engine.spread([1, 2]).each(endless).collect()
    assert started.read_text().startswith("basketry pairs: ")
    began = time.time()
    assert sorted(engine.spread([1, 2]).collect()) == [1, 2]
    assert time.time() - began < 300  # Otherwise the endless tasks had kept both cores.


def test_the_limit_holds(session, large):
    def closure(batches):
        yield from (batch for batch in batches if large.any())

    with pytest.raises(Exception, match=r"RESOURCE_EXHAUSTED|exceeds maximum size"):
        session.range(1).mapInArrow(closure, "id long").collect()


def test_shared_arrays_and_results_may_pass_the_limit(engine, large):
    def work(task, _split):
        assert large.flags.writeable  # numba would compile its kernels again for a read-only array.
        yield large + task
        if not task:
            yield Split([1])

    results = engine.run(work, [0], Run())
    for found in (results.collect(), list(results.each(np.copy))):
        assert np.array_equal(sorted(found, key=lambda numbers: numbers[0]), [large, large + 1])


def test_chunks_from_the_driver_may_pass_the_limit(engine, large):
    pairs = engine.spread([(0, large), (1, large[:5]), (0, large[::-1].copy())])
    found = dict(pairs.group(lambda key, chunks: [(key, sum(chunks))], 2).collect())
    assert np.array_equal(found[0], large + large[::-1])
    assert np.array_equal(found[1], large[:5])


def test_rows_from_the_driver_may_pass_the_limit(session, large):
    engine, rows = SparkEngine(session), pa.record_batch({"number": large})
    assert engine.frame(engine.of([rows]), rows.schema).toArrow().equals(pa.table(rows))


@pytest.mark.usefixtures("serverless")
def test_what_is_kept_without_a_cache_is_computed_once(session, tmp_path):
    engine, log = SparkEngine(session), str(tmp_path / "log")

    def counted(step):
        with open(log, "a") as file:  # noqa: PTH123
            file.write(f"{step}\n")
        return step + 1

    chunks = engine.spread([0])
    for _ in range(3):
        chunks = engine.concat([lambda own=chunks: own] * 2).each(counted).keep()
    assert chunks.collect() == [3] * 8
    assert Counter((tmp_path / "log").read_text().split()) == {"0": 2, "1": 4, "2": 8}


def test_what_a_timeout_left_stays_the_same(engine):
    def endless(_task, _split):
        while True:
            time.sleep(0.05)
            yield time.time()

    run = Run(deadline=time.time() + 2)
    results = engine.run(endless, [0], run)
    assert run.stopped_by == "timeout"
    assert results.collect() == list(results) != []


@pytest.mark.usefixtures("serverless")
def test_baskets_stay_the_same_without_a_cache(session, address, tmp_path):
    changing = session.range(0, 200, 1, 2).selectExpr("array(0L, unix_micros(now())) AS items")
    baskets = basketry.read(changing)
    assert baskets.pairs(min_count=1).to_arrow()["count"].to_pylist() == [200]

    for name in "abcde":
        (tmp_path / f"{name}.dat").write_text("1 2\n2 3\n")
    baskets = basketry.read(tmp_path, master=address)
    began = time.time()
    assert baskets.pairs(min_count=1, timeout=5).count() == 2
    time.sleep(max(0, began + 5 - time.time()))
    assert baskets.pairs(min_count=1).to_arrow()["count"].to_pylist() == [5, 5]
