"""What Spark's UI shows of our jobs, and what an interrupt does to them."""

import os
import re
import signal
import threading
import time

import pytest

import basketry
from basketry.core.engines.spark.engine import SparkEngine
from tests.support.clusters import wait_until
from tests.support.pipelines import small_shop

pytestmark = pytest.mark.spark


def descriptions(spark):
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    listed = context.statusStore().jobsList(None)
    jobs = map(listed.apply, range(min(listed.size(), 100)))
    return {job.jobId(): job.description().get() if job.description().isDefined() else "" for job in jobs}


def test_every_job_of_a_pipeline_names_its_section_and_stage(spark, tmp_path):
    sections = {"pairs": {"min_count": 2}, "itemsets.core": {"min_count": 2}}
    last = max(descriptions(spark), default=-1)
    spark.sparkContext.setJobDescription("the user's own")
    basketry.run(small_shop(tmp_path, sections=sections), date="2026-01-01", engine="spark")
    assert spark.sparkContext.getLocalProperty("spark.job.description") == "the user's own"
    spark.sparkContext.setJobDescription(None)
    named = {text: re.search(r"basketry (\w+): \w", text) for job, text in descriptions(spark).items() if job > last}
    assert all(named.values()), named
    assert {"input", "pairs", "itemsets_core"} <= {found[1] for found in named.values()}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_jobs_and_leaves_the_session_fit_for_use(spark, tmp_path, number):
    engine, started = SparkEngine(spark), tmp_path / "started"

    def endless(_chunk):
        started.touch()
        time.sleep(60)

    def interrupt():
        wait_until(started.exists)
        os.kill(os.getpid(), number)

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            engine.spread([1, 2]).each(endless).collect()
    finally:
        signal.signal(signal.SIGTERM, usual)
    wait_until(lambda: not spark.sparkContext.statusTracker().getActiveJobsIds(), 30)
    assert sorted(engine.spread([1, 2]).collect()) == [1, 2]
