"""Which sections a rerun can skip. Each commit carries a key made of all that its rows depend on."""

import hashlib
import json
from datetime import date
from importlib.metadata import version
from itertools import islice
from typing import Any

from basketry.core.io import delta
from basketry.core.io.finished import Snapshot, mentions
from basketry.core.io.locations import Location
from basketry.core.io.source import Source, version_of
from basketry.core.model.options import Options, Question

_KEEP_ROWS = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES")
_SEARCHED_COMMITS = 2000


def key_of(question: Question, reading: Options, source: Source) -> str | None:
    """None for a question with a limit: its commit is made before it is known whether the limit was reached."""
    if question.limit or question.timeout:
        return None
    versions = [version_of(path) for options in (question, reading) for path in options.tables().values()]
    given = question.given()
    if any(mentions(value, delta.RUN_DATE) for value in given.values() if isinstance(value, str)):
        # A condition may reach past the one date that the section was given.
        versions += [version_of(table.location.uri) for table in given.values() if isinstance(table, Snapshot)]
    facts = [version("basketry"), source.engine.name, source.version, versions, given, reading.given()]
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:32]


def finished(table: Location, run_date: date, key: str | None) -> delta.Written | None:
    """The commit that wrote this date's rows, if it has this key and no other program has changed rows since."""
    for commit in islice(delta.history(table), _SEARCHED_COMMITS) if key else ():
        note: dict[str, Any] = commit.note
        if note.get(delta.RUN_DATE) == str(run_date):
            return commit if note.get("key") == key else None
        if not note.get(delta.RUN_DATE) and not commit.operation.startswith(_KEEP_ROWS):
            break
    return None
