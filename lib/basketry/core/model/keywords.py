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
from typing import Any, get_args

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
            check_names(options.keys() - {parameter.name for parameter in positional}, *groups, *also)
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
    kind: Any = field.type
    if Any in field.kinds:
        return Any
    if field.repeats:
        single = get_args(kind)[0]
        return single | Iterable[single]  # type: ignore[valid-type]
    if Fraction in field.kinds:
        return Decimal | kind
    if date in field.kinds:
        return str | kind
    return os.PathLike[str] | kind if field.metavar in ("PATH", "FOLDER") else kind
