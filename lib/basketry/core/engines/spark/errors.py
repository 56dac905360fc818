"""Spark's failures as one line each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from basketry.core.model import errors

_OURS = re.compile(r"^\s*basketry\.core\.model\.errors\.(\w+): (.*)$", re.MULTILINE)
_BAD_INPUT = re.compile(
    r"\[(?:FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|UNRESOLVED_|PARSE_|CAST_INVALID|DATATYPE_MISMATCH|PATH_NOT_FOUND"
    r"|UNABLE_TO_INFER_SCHEMA|AMBIGUOUS_REFERENCE|DIVIDE_BY_ZERO).*"
)
_PYTHON_CAUSE = re.compile(r"^\s*((?:\w+\.)*\w*(?:Error|Exception): .*)$", re.MULTILINE)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        text = str(error)
        if ours := _OURS.search(text):
            raise getattr(errors, ours[1])(ours[2]) from error
        if bad := _BAD_INPUT.search(text):
            raise errors.InputError(f"Spark cannot read the input: {bad[0][:400]}") from error
        cause = _PYTHON_CAUSE.findall(text.replace("\n: ", "\n"))
        raise errors.BasketryError(
            f"Spark failed: {(cause[-1] if cause else errors.first_line(error))[:400]}"
        ) from error
