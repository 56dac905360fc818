"""The DAG's task under real Airflow."""

import json
from contextlib import contextmanager

from tests.support.clusters import ROOT, environment, running

_PYTHON = ROOT / ".venv-airflow/bin/python"
_TASK = """
from airflow.cli.cli_parser import get_parser
for words in (["db", "migrate"], ["dags", "test", "basketry_daily", "2026-01-02"]):
    arguments = get_parser().parse_args(words)
    arguments.func(arguments)
"""


def settings_file(path, platform, settings):
    """A file of conf/spark/ as a user would adapt it. Of two lines with one name, the later holds."""
    given = (ROOT / f"conf/spark/{platform}.properties").read_text()
    path.write_text(given + "".join(f"{name} {value}\n" for name, value in settings.items()))
    return path


@contextmanager
def task(folder, log, connection, **variables):
    """The process that mines 1 January. Like a worker's, it starts outside the checkout."""
    variables = environment(
        AIRFLOW_HOME=str(folder / "airflow"),
        AIRFLOW__CORE__DAGS_FOLDER=str(ROOT / "jobs/dags"),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW_CONN_SPARK_DEFAULT=json.dumps({"conn_type": "spark", **connection}),
        PYTHONUNBUFFERED="1",
        **{name: str(value) for name, value in variables.items()},
    )
    variables.pop("PYTHONPATH", None)
    with running([_PYTHON, "-c", _TASK], log, env=variables, cwd=folder) as process:
        yield process
