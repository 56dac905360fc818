"""Progress and summaries, on standard error."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from basketry.core.io.display import printable
from basketry.core.model.run import Run

_PROGRESS_AFTER = 1.0
_LONGEST_DETAIL = 400
_REMARKS = {
    "passed_over": "files in the folder that were not read",
    "split_baskets": "basket numbers that occur in several groups, and are a basket in each",
    "returns": "items left out of a basket, since their quantity there adds up to 0 or less",
    "return_baskets": "baskets that had no item left, and do not count",
    "negative_values": "items that are worth less than nothing in a basket, and lower the sums",
    "rounded_values": "rows whose value was rounded to 9 decimal places",
    "uncategorised": "items that the hierarchy gives no category at some level, and so are in none there",
}
_ADVICE = {"low_threshold_groups": "the support comes to under 3 baskets there: a minimum count sets a floor"}


def say(line: str) -> None:
    click.echo(printable(line), err=True)


@contextmanager
def progress(run: Run, name: str, quiet: bool) -> Iterator[None]:
    """Show a bar once a run has taken a second; in a log, a line now and then."""
    began, lock = time.time(), threading.Lock()
    bar: Any = None

    def update(done: int, known: int) -> None:
        nonlocal bar
        if time.time() - began < _PROGRESS_AFTER:
            return
        with lock:
            if bar is None:
                from tqdm import tqdm

                pause = 0.2 if sys.stderr.isatty() else 10
                layout = "{desc}: {n_fmt} of {total_fmt} tasks {bar} {elapsed}"
                bar = tqdm(desc=name, bar_format=layout, leave=False, delay=pause, mininterval=pause, miniters=0)
            bar.total = known
            bar.update(done - bar.n)

    run.progress = None if quiet else update
    try:
        yield
    finally:
        run.progress = None
        if bar is not None:
            bar.close()


def say_read(summary: dict[str, int], adds_repeats: bool) -> None:
    repeats = "added up {repeats:,} repeats and dropped" if adds_repeats else "dropped {repeats:,} repeats and"
    say(
        ("read {baskets:,} baskets ({empty:,} empty) and {items:,} items; " + repeats + " {nulls:,} nulls").format(
            **summary
        )
    )
    for key, remark in _REMARKS.items():
        if summary.get(key):
            say(f"  {key}: {summary[key]:,} ({remark})")


def say_outcome(
    name: str, rows: int, status: str, stopped_by: str | None, seconds: float, details: dict[str, Any]
) -> None:
    say(f"{name}: {rows:,} rows, {status}{f' by {stopped_by}' if stopped_by else ''}, in {seconds:.2f} s")
    for key, value in details.items():
        entries = value if isinstance(value, list) and value and isinstance(value[0], dict) else [value]
        for entry in entries[:40]:
            say(f"  {key}: {_brief(entry)}" + (f" ({_ADVICE[key]})" if key in _ADVICE else ""))
        if entries[40:]:
            say(f"  {key}: and {len(entries) - 40:,} more")


def _brief(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_DETAIL and isinstance(value, dict):
        text = json.dumps(_without_lists(value), ensure_ascii=False)
    return text if len(text) <= _LONGEST_DETAIL else text[:_LONGEST_DETAIL] + "…"


def _without_lists(facts: dict[str, Any]) -> dict[str, Any]:
    """Lists of figures would crowd out the single ones that sum them up."""
    kept = {key: own for key, own in facts.items() if not isinstance(own, list) or key == "group"}
    return {key: _without_lists(own) if isinstance(own, dict) else own for key, own in kept.items()}
