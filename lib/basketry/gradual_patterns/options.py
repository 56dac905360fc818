from typing import Annotated, ClassVar, Literal, cast

from msgspec import defstruct
from msgspec.structs import fields

from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError
from basketry.core.model.options import Options, Share, about
from basketry.core.model.thresholds import Threshold

READING = "where", "date_format", "decimal", "format", "delimiter", "encoding", "skip_rows", "sheet"


class Gradual(Threshold, frozen=True, kw_only=True):
    """Find the numeric columns that rise and fall together."""

    name: ClassVar[str] = "gradual"

    min_count: Annotated[int | None, about("Keep patterns that a chain of at least N rows follows.", "N", ge=1)] = None
    min_support: Annotated[Share | None, about("The same, as a share of the rows.", "F", gt=0, le=1)] = None
    columns: Annotated[tuple[str, ...], about("Use only these.  [default: all numeric]", "COLUMN[,COLUMN]")] = ()
    min_size: Annotated[int, about("Keep patterns of at least N columns.", "N", ge=1)] = 2
    max_size: Annotated[int | None, about("Keep patterns of at most N columns.", "N", ge=1)] = None
    solver: Annotated[Literal["search", "cdcl"], about("Direct search, or the SAT encoding.")] = "search"

    def check(self) -> None:
        super().check()
        if self.max_size is not None and self.min_size > self.max_size:
            raise InputError(f"--min-size {self.min_size} is above --max-size {self.max_size}")


_OF_TABLES = [field for field in fields(Reading) if field.name in READING]
Table = cast(
    type[Options],
    defstruct("Table", [(field.name, field.type, field.default) for field in _OF_TABLES], bases=(Options,)),
)
"""The reading options that do not concern baskets."""
