"""Click's options, made from the declared ones."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args, get_origin

import click

from basketry.core.model.options import Field, Options, about


class Output(Options, frozen=True, kw_only=True):
    """Where the rows go."""

    out: Annotated[str | None, about("Write a .parquet, .csv or .jsonl file, or else a Delta table.", "PATH")] = None
    overwrite: Annotated[bool, about("Replace an earlier result at --out.")] = False
    quiet: Annotated[bool, about("Print no progress and no summary.")] = False


class Sections(click.Command):
    """A command whose help lists each group of options under its own heading."""

    def __init__(self, name: str, groups: dict[str, type[Options]], arguments: Iterable[str], **settings: Any) -> None:
        self._sections = {title: list(map(_option, group.fields().values())) for title, group in groups.items()}
        options = [option for section in self._sections.values() for option in section]
        super().__init__(name, params=[*(click.Argument([argument]) for argument in arguments), *options], **settings)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])


def _option(field: Field) -> click.Option:
    kinds = (field.type, *get_args(field.type))
    choices = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None)
    kind = click.Choice(choices) if choices else next((kind for kind in (bool, float, int) if kind in kinds), str)
    shown = not field.required and field.default not in (None, ()) and kind is not bool
    return click.Option(
        [field.flag, field.name],
        type=kind,
        is_flag=kind is bool,
        default=None,
        multiple=field.repeats,
        metavar=field.metavar,
        help=field.description + (f"  [default: {field.default}]" if shown else "  [required]" * field.required),
    )
