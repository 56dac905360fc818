"""Write lib/basketry/signatures.pyi, from which editors and type checkers learn the keywords.

Run it after changing an option or a question: python scripts/write_signatures.py
"""

import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import basketry
from basketry.questions import QUESTIONS

STUB = Path(__file__).parents[1] / "lib/basketry/signatures.pyi"

_WIDTH = 120
_HEAD = """\
# Written by scripts/write_signatures.py from the declared options. Do not edit.
# ruff: noqa
# fmt: off

import datetime
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any, Literal

from basketry import baskets
from basketry.result import Result
"""


def stub() -> str:
    methods = [_function(getattr(basketry.Baskets, name), "    ") for name in ("using", *QUESTIONS)]
    kind = f"class Baskets(baskets.Baskets):\n{_docstring(basketry.Baskets, '    ')}"
    functions = [_function(function, "") for function in (basketry.read, basketry.gradual, basketry.report)]
    return "\n".join([_HEAD, kind, *methods, *functions])


def _function(function: Callable[..., Any], indent: str) -> str:
    signature, inner = inspect.signature(function), indent + "    "
    words = [_parameter(parameter) for parameter in signature.parameters.values()]
    words.insert(sum(own.kind is not own.KEYWORD_ONLY for own in signature.parameters.values()), "*")
    lines = [inner[:-1]]
    for word in words:
        if len(lines[-1]) + len(word) + 2 > _WIDTH:
            lines.append(inner[:-1])
        lines[-1] += f" {word},"
    narrows = "  # type: ignore[override]" * (function is basketry.Baskets.using)
    head, tail = f"{indent}def {function.__name__}({narrows}", f"{indent}) -> {signature.return_annotation}:"
    return "\n".join([head, *lines, tail, _docstring(function, inner)])


def _parameter(parameter: inspect.Parameter) -> str:
    if parameter.name == "self":
        return "self"
    default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
    return f"{parameter.name}: {_type(parameter.annotation)}{default}"


def _type(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " | ".join(map(_type, parts))
    if origin:
        return f"{origin.__name__}[{', '.join(map(repr if origin is Literal else _type, parts))}]"
    if isinstance(kind, str) or kind is NoneType:
        return kind if isinstance(kind, str) else "None"
    return f"datetime.{kind.__name__}" if kind.__module__ == "datetime" else str(kind.__name__)


def _docstring(documented: object, indent: str) -> str:
    text = (inspect.getdoc(documented) or "").replace("\\", "\\\\")
    return textwrap.indent(f'"""{text}\n"""\n', indent)


if __name__ == "__main__":
    STUB.write_text(stub())
