"""Which sections a rerun can skip. Each commit carries a key made of all that its rows depend on."""

import hashlib
import json
from datetime import date
from importlib.metadata import version
from itertools import islice

from basketry.core.io.finished import Snapshot, mentions
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.locations import Location
from basketry.core.io.registry import ANY_TABLE
from basketry.core.io.source import Source, version_of
from basketry.core.io.stored.commits import RUN_DATE, Written
from basketry.core.io.stored.opening import find
from basketry.core.model.options import Options, Question

_SEARCHED_COMMITS = 2000


def key_of(question: Question, reading: Options, source: Source) -> str | None:
    """None if an input has no version, as a view has none.

    None too for a question with a limit: its commit is made before it is known whether the limit was reached.
    """
    if question.limit or question.timeout or not source.version:
        return None
    paths = [path for options in (question, reading) for path in options.tables().values()]
    tables, given = [list_input(path, None, source.engine) for path in paths], question.given()
    if any(mentions(value, RUN_DATE) for value in given.values() if isinstance(value, str)):
        # A condition may reach past the one date that the section was given.
        tables += [Listing(table.location, ANY_TABLE) for table in given.values() if isinstance(table, Snapshot)]
    versions = [version_of(table, source.engine) for table in tables]
    if None in versions:
        return None
    facts = [version("basketry"), source.engine.name, source.version, versions, given, reading.given()]
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:32]


def finished(location: Location, run_date: date, key: str | None) -> Written | None:
    """The commit that wrote this date's rows, if it has this key and no other program has changed rows since."""
    if not key or not (table := find(location)):
        return None
    for commit in islice(table.history(), _SEARCHED_COMMITS):
        day = commit.note.get(RUN_DATE)
        if day == str(run_date):
            return table.counted(commit) if commit.note.get("key") == key else None
        if not day and not commit.keeps_rows:
            break
    return None
