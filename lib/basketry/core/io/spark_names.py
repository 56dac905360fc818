"""Columns and paths, as Spark spells them."""

from pyspark.sql import Column
from pyspark.sql import functions as sf

from basketry.core.io.locations import Location
from basketry.core.io.table_names import quoted


def column(name: str) -> Column:
    return sf.col(quoted(name))


def hadoop_path(location: Location) -> str:
    return location.root.uri_of(location.path)
