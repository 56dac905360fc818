"""The two engines, behind the interface in `core.model.engine`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, cast

from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError, needs_extra
from basketry.core.model.options import Setup

if TYPE_CHECKING:
    from basketry.core.engines.spark.engine import SparkEngine


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.")


def open_engine(setup: Setup, source: Any = None, paths: Iterable[Any] = ()) -> Engine:
    """The engine that the options ask for, ready for those paths. A Spark DataFrame runs on its own session."""
    own_session = source.sparkSession if is_spark_frame(source) else None
    if own_session is not None and setup.engine == "local":
        raise InputError("a Spark DataFrame runs on its own session: pass frame.toArrow() to use the local engine")
    if own_session is None and setup.engine != "spark" and not setup.master:
        from basketry.core.engines.local.engine import LocalEngine

        return LocalEngine(setup.threads, setup.memory_bytes())
    return _spark(setup, own_session, [str(path) for path in paths if isinstance(path, str | PurePath)])


def as_spark(engine: Engine, paths: Sequence[str] = ()) -> SparkEngine:
    """The engine itself if it is Spark, or else one on the active or a new session, ready for those paths."""
    return cast("SparkEngine", engine) if engine.name == "spark" else _spark(Setup(), None, paths)


def _spark(setup: Setup, session: Any, paths: Sequence[str] = ()) -> SparkEngine:
    with needs_extra("spark", "the Spark engine"):
        from basketry.core.engines.spark.engine import SparkEngine
        from basketry.core.engines.spark.session import open_session, require_fit

    session = session or open_session(setup.master, setup.threads, paths)
    require_fit(session, paths)
    return SparkEngine(session, setup.memory_bytes())
