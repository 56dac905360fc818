"""The command that keeps daily counts up to date."""

from typing import Annotated, Any

from basketry.cli.parameters import Sections
from basketry.core.io.options import Reading
from basketry.core.model.options import Options, Setup, about


class Streaming(Options, frozen=True, kw_only=True):
    out: Annotated[str, about("The Delta table of counts. It holds the stream's checkpoint too.", "PATH")]
    once: Annotated[bool, about("Catch up, then stop.")] = False
    every: Annotated[float, about("How often to look for new rows.", "SECONDS", ge=0.1, le=1e6)] = 60.0


def _stream(input: str, **values: Any) -> None:
    """Follow a Delta or Parquet source on Spark, and keep its item and pair counts by day.

    `basketry pairs` reads the table of counts as it would the baskets, for any window of days.
    """
    options = Streaming.among(values)
    reading, setup = Reading.among(values), Setup.among(values)
    from basketry.cli.console import say
    from basketry.pipeline.stream import follow

    def report(batch: int, baskets: int) -> None:
        say(f"batch {batch}: counted {baskets:,} baskets")

    follow(input, options.out, reading, setup, None if options.once else options.every, report)


command = Sections(
    "stream",
    {"Options": Streaming, "Input": Reading, "Engine": Setup},
    ["input"],
    help=_stream.__doc__,
    callback=_stream,
)
