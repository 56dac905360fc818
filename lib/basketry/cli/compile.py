"""The command that compiles the kernels."""

import click


@click.command("compile")
def command() -> None:
    """Compile the kernels now, rather than at their first use."""
    from basketry.warmup import compile_kernels

    compile_kernels()
