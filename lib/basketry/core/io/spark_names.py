"""Columns, paths and conditions, as Spark spells them."""

import re

from pyspark.sql import Column
from pyspark.sql import functions as sf

from basketry.core.io.locations import Location


def column(name: str) -> Column:
    return sf.col(_quoted(name))


def hadoop_path(location: Location) -> str:
    return {"": "file://", "s3://": "s3a://"}.get(location.scheme, location.scheme) + location.path


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def standard_quotes(condition: str) -> str:
    """Read quotes as the SQL standard does. Spark would take "a column" for text, and a backslash for an escape."""

    def respell(quoted: re.Match[str]) -> str:
        if quoted[1] is not None:
            return "'" + quoted[1].replace("\\", "\\\\").replace("''", "\\'") + "'"
        return _quoted(quoted[2].replace('""', '"'))

    return re.sub(r"'((?:[^']|'')*)'|\"((?:[^\"]|\"\")*)\"", respell, condition)
