"""A path without a scheme is a local one. In a container of YARN's or Kubernetes', that may be nowhere."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, cast

from basketry.core.io.filesystems.sessions import in_containers
from basketry.core.io.locations import Location
from basketry.core.io.sinks.endings import names_a_format
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError

if TYPE_CHECKING:
    from basketry.core.engines.spark.engine import SparkEngine


def check_lasting(text: str, location: Location, engine: Engine | None) -> None:
    """Refuse an output that would lie on the disk of whichever machine wrote it. `file:` says that it is meant."""
    if location.scheme or text.lower().startswith("file:") or not engine or engine.name != "spark":
        return
    executors, driver = in_containers(cast("SparkEngine", engine))
    is_file = names_a_format(text) and not text.endswith("/")
    if (driver if is_file else executors) and _on_own_disk(Path(location.path)):
        raise InputError(
            f"{text} has no scheme, so it would be written to a container's own disk, and lost: "
            f"write to a path such as hdfs:///{text.strip('/')}, or to file://{location.path} if all machines share it"
        )


def _on_own_disk(path: Path) -> bool:
    """A shared mount is a device other than those of the system, the working folder and the scratch space."""
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    return nearest.stat().st_dev in {Path(own).stat().st_dev for own in ("/", ".", tempfile.gettempdir())}
