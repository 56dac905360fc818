from typing import Annotated

from basketry.core.model.options import Options, about


class Destination(Options, frozen=True, kw_only=True):
    """Where the formula goes."""

    out: Annotated[str, about("The DIMACS file to write; .gz, .bz2 and .xz are compressed.", "PATH")]
    overwrite: Annotated[bool, about("Replace an earlier formula at --out.")] = False
    quiet: Annotated[bool, about("Print no summary.")] = False
