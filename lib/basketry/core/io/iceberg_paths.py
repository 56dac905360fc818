"""An Iceberg table that is given by a path: its folder, or one of its metadata files."""

import re

from pyarrow import fs

from basketry.core.io.locations import Location
from basketry.core.model.errors import InputError

_ENDING = ".metadata.json"
_NUMBERED = re.compile(r"(?:v(\d+)|(\d+)-[0-9a-f-]{36})(\.gz)?\.metadata\.json")


def metadata_file(location: Location) -> Location | None:
    """The newest, if an Iceberg table is there. Spark's sessions reach theirs by name."""
    if location.spark:
        return None
    if location.path.endswith(_ENDING) and location.path.rpartition("/")[0].endswith("/metadata"):
        return location if location.info().is_file else None
    folder = location / "metadata"
    if location.info().is_file or folder.info().type != fs.FileType.Directory:
        return None
    names = (info.base_name for info in folder.filesystem.get_file_info(fs.FileSelector(folder.path)))
    numbered = [(int(found[1] or found[2]), name) for name in names if (found := _NUMBERED.fullmatch(name))]
    if len(dict(numbered)) < len(numbered):  # A commit failed, or a dropped table left its files.
        raise InputError(
            f"only its catalog knows which state of the Iceberg table {location.uri} counts: "
            f"give it as table:NAME, or give one {_ENDING} file"
        )
    return folder / max(numbered)[1] if numbered else None
