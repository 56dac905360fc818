"""The one place through which Spark is made to work: its jobs get a description, and an interrupt cancels them."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from basketry.core.engines.spark.errors import translated
from basketry.core.engines.spark.interrupts import cancelling
from basketry.core.engines.spark.versions import is_connect
from basketry.core.model.activity import SECTION, TEAM, Team

_DESCRIPTION = "spark.job.description"
Cancel = Callable[[], Any]


@contextmanager
def action(session: SparkSession, stage: str) -> Iterator[None]:
    """Around calls that start Spark jobs. `stage` says in a few words what they do."""
    described = _described_remotely if is_connect(session) else _described
    with (
        translated(),
        described(session, f"basketry {SECTION.get()}: {stage}", uuid.uuid4().hex[:12]) as cancel,
        (TEAM.get() or Team()).job(cancel),
        cancelling(cancel),
    ):
        yield


@contextmanager
def _described(session: SparkSession, description: str, key: str) -> Iterator[Cancel]:
    """The description and the tag are this thread's own."""
    context, tag = session.sparkContext, f"basketry-{key}"
    before = context.getLocalProperty(_DESCRIPTION)
    context.setJobDescription(description)
    context.addJobTag(tag)
    try:
        yield partial(context.cancelJobsWithTag, tag)
    finally:
        with suppress(Exception):  # The JVM may be gone, which the action has said better.
            context.removeJobTag(tag)
            context.setLocalProperty(_DESCRIPTION, before)  # type: ignore[arg-type]


@contextmanager
def _described_remotely(session: SparkSession, description: str, key: str) -> Iterator[Cancel]:
    """Spark copies a session's settings to its jobs. Where settings are forbidden, the tag alone names them."""
    tag, settable = f"{description.replace(',', '')} {key}", False
    with suppress(Exception):
        before = session.conf.get(_DESCRIPTION, None)
        session.conf.set(_DESCRIPTION, description)
        settable = True
    session.addTag(tag)
    try:
        yield partial(session.interruptTag, tag)
    finally:
        session.removeTag(tag)
        if settable:
            with suppress(Exception):
                session.conf.unset(_DESCRIPTION) if before is None else session.conf.set(_DESCRIPTION, before)
