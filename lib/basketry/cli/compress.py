"""The `compress-cnf` command."""

from typing import Any

from basketry.cli.parameters import Sections
from basketry.cnf.options import Destination


def _compress(input: str, **values: Any) -> None:
    destination = Destination.among(values)
    from basketry.cli.console import say
    from basketry.cnf.compress import compress_cnf

    done = compress_cnf(input, destination.out, destination.overwrite)
    if not destination.quiet:
        say(f"compress-cnf: {done.saving:.1%} fewer literals")
        for name, before, after in zip(done.before._fields, done.before, done.after, strict=True):
            say(f"  {name}: {before:,} -> {after:,}")


command = Sections(
    "compress-cnf",
    {"Options": Destination},
    ["input"],
    help="Shrink a DIMACS formula by naming the sets of literals that its clauses share.",
    callback=_compress,
)
