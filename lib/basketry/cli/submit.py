"""The command that calls spark-submit."""

import os
import sys
from pathlib import Path

import click


@click.command("submit", context_settings={"ignore_unknown_options": True})
@click.argument("settings", type=click.Path(path_type=Path))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.option("--packages", multiple=True, metavar="LIST", help="Maven coordinates to add to those in SETTINGS.")
@click.option("--print-settings", is_flag=True, help="Print what would be added to the defaults, and submit nothing.")
def command(settings: Path, arguments: tuple[str, ...], packages: tuple[str, ...], print_settings: bool) -> int:
    """Call spark-submit with the right Delta jar for its Spark, keeping the cluster's defaults.

    SETTINGS is a file such as conf/spark/yarn.properties. ARGUMENTS are spark-submit's own, ending with the job and
    its options: --files shop.toml jobs/run.py shop.toml
    """
    import shutil
    import subprocess

    from basketry.core.engines.spark import submit

    wanted = submit.read_properties(settings)
    if not (arguments or print_settings):
        raise click.UsageError("name the job after the settings, as in: jobs/run.py shop.toml")
    # A cluster's spark-submit comes before that of the spark extra. Either then finds this Python first.
    program = shutil.which("spark-submit") or "spark-submit"
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    installed = submit.installation(program)
    added = submit.fitted(wanted, installed, [jar for given in packages for jar in given.split(",")])
    if print_settings:
        click.echo(submit.as_text(added), nl=False)
        return 0
    with (
        submit.properties_file(installed.defaults | added) as file,
        subprocess.Popen([program, "--properties-file", file, *arguments]) as process,
    ):
        try:
            code = process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
    return code if code >= 0 else 128 - code
