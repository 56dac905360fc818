"""Python's keywords, made from the declared options.

Type checkers do not run this, so `scripts/write_signatures.py` writes what it makes into `basketry/signatures.pyi`.
"""

import inspect
import os
from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cache, wraps
from inspect import Parameter
from types import GenericAlias
from typing import Any

from basketry.core.model.options import Field, Options, check_names
from basketry.core.model.spelling import F, public, respelt


def keywords(*groups: type[Options], also: tuple[type[Options], ...] = ()) -> Callable[[F], F]:
    """Give a public function the groups' options in place of its `**options`, and refuse any other keyword.

    Its docstring gains a line for each, except for those of `also`, which are described elsewhere.
    """

    def decorate(function: F) -> Any:
        own = inspect.signature(function)
        *positional, _ = own.parameters.values()
        parameters = {parameter.name: parameter for parameter in positional}
        for group in (*groups, *also):
            parameters |= {option.name: option for option in _parameters(group) if option.name not in parameters}

        @wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            check_names((name for name in options if name not in parameters), *groups, *also)
            return function(*arguments, **options)

        fields = (field for group in groups for field in group.fields().values())
        lines = (f"    {field.name}: {respelt(field.description)}" for field in fields)
        decorated: Any = public(checked)
        decorated.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Args:", *lines])
        decorated.__signature__ = own.replace(parameters=list(parameters.values()))
        typed = (parameter for parameter in parameters.values() if parameter.annotation is not Parameter.empty)
        decorated.__annotations__ = {p.name: p.annotation for p in typed} | {"return": own.return_annotation}
        return decorated

    return decorate


@cache
def _parameters(group: type[Options]) -> list[Parameter]:
    return [
        Parameter(
            field.name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if field.required else field.default,
            annotation=_accepted(field),
        )
        for field in group.fields().values()
    ]


def _accepted(field: Field) -> Any:
    """What a caller may give, which is more than what the option holds once it is parsed."""
    kind = field.single
    if kind is Any:
        return Any
    if Fraction in field.kinds:
        kind = Decimal | kind
    elif date in field.kinds:
        kind = str | kind
    elif field.metavar in ("PATH", "FOLDER"):
        kind = os.PathLike[str] | kind
    return kind | GenericAlias(Iterable, kind) if field.repeats else kind
