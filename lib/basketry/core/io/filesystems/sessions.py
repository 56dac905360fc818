"""The file systems that a Spark session reaches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from pyarrow import fs

from basketry.core.engines.spark.versions import is_connect
from basketry.core.io.filesystems.addresses import Root

if TYPE_CHECKING:
    from basketry.core.engines.spark.engine import SparkEngine

_KNOWN: WeakKeyDictionary[SparkEngine, dict[Any, Any]] = WeakKeyDictionary()
"""For each engine, so that a later run sees the settings that its session has by then."""


def has_connector(engine: SparkEngine, root: Root) -> bool:
    """A Connect server cannot be asked, and is taken to have it."""
    if is_connect(engine.session):
        return True
    from basketry.core.io.filesystems import hadoop

    known = _KNOWN.setdefault(engine, {})
    if root.name not in known:
        known[root.name] = hadoop.has_connector(engine.session, root.name)
    return bool(known[root.name])


def filesystem(engine: SparkEngine, root: Root) -> fs.FileSystem:
    from basketry.core.io.filesystems.connect import ConnectFiles
    from basketry.core.io.filesystems.hadoop import HadoopFiles

    known = _KNOWN.setdefault(engine, {})
    if root not in known:
        known[root] = fs.PyFileSystem(
            (ConnectFiles if is_connect(engine.session) else HadoopFiles)(engine.session, root)
        )
    return known[root]


def in_containers(engine: SparkEngine) -> tuple[bool, bool]:
    """Whether the executors, and whether the driver, run in containers on whichever machine is free."""
    if is_connect(engine.session):
        return False, False
    settings = engine.session.sparkContext.getConf()
    executors = settings.get("spark.master", "").startswith(("yarn", "k8s:"))
    submitted = settings.get("spark.submit.deployMode"), settings.get("spark.kubernetes.submitInDriver")
    return executors, executors and (submitted[0] == "cluster" or submitted[1] == "true")
