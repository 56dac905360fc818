"""The command that writes the example shop."""

from pathlib import Path

import click


@click.command("demo")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--baskets", type=click.IntRange(1, 1_000_000), default=28_000, show_default=True, metavar="N")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
def command(folder: Path, baskets: int, seed: int) -> None:
    """Write a made-up shop's sales and products, to try the other commands on."""
    from basketry.demo import write_shop

    write_shop(folder, baskets, seed)
    click.echo(f"wrote {baskets:,} baskets to {folder / 'sales'} and {folder / 'sales.csv'}", err=True)
    click.echo(f"wrote two months with prices and returns to {folder / 'export.csv'}", err=True)
