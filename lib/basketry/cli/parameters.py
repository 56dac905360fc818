"""Click's options, made from the declared ones."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import click

from basketry.core.model.options import Field, Options


class Sections(click.Command):
    """A command whose help lists each group of options under its own heading."""

    def __init__(self, name: str, groups: dict[str, type[Options]], arguments: Iterable[str], **settings: Any) -> None:
        super().__init__(name, params=[click.Argument([argument]) for argument in arguments], **settings)
        self._groups = groups

    @cached_property
    def _sections(self) -> dict[str, list[click.Option]]:
        """Made on use, since a process runs only one of the commands. Each option is listed once."""
        sections, taken = {}, set[str]()
        for title, group in self._groups.items():
            sections[title] = [_option(field) for name, field in group.fields().items() if name not in taken]
            taken.update(group.fields())
        return sections

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*chain(*self._sections.values()), *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])


def _option(field: Field) -> click.Option:
    plain = next((kind for kind in (bool, float, int) if kind in field.kinds), str)
    kind = click.Choice(field.choices) if field.choices and field.type is not Any else plain
    shown = not field.required and field.default not in (None, ()) and kind is not bool
    return click.Option(
        [field.flag, field.name],
        type=None if kind is bool else kind,  # Given a type, click 8.2.0 takes a flag for false.
        is_flag=kind is bool,
        default=None,
        multiple=field.repeats,
        metavar=field.metavar,
        help=field.description + (f"  [default: {field.default}]" if shown else "  [required]" * field.required),
    )
