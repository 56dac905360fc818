"""The command that runs a pipeline file."""

from typing import Annotated, Any

from basketry.cli.parameters import Sections
from basketry.core.model.errors import StoppedError
from basketry.core.model.options import Setup, about
from basketry.pipeline.options import Running


class _Options(Running, frozen=True, kw_only=True):
    quiet: Annotated[bool, about("Print no progress and no summary.")] = False


def _run(conf: str, **values: Any) -> int:
    """Answer every section of a pipeline file from one read, into Delta tables.

    The tables are partitioned by run_date, and a rerun replaces that date alone.
    """
    quiet = _Options.among(values).quiet
    from basketry.cli.narrator import Narrator
    from basketry.pipeline.dates import run_file

    outcome = run_file(conf, values, Narrator(quiet))
    return StoppedError.exit_code if any(outcome["stopped_by"].to_pylist()) else 0


command = Sections("run", {"Options": _Options, "Engine": Setup}, ["conf"], help=_run.__doc__, callback=_run)
