"""The DAG under real Airflow. Every run mines the day before its logical date."""

import json
import os
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.clusters import ROOT, environment, finished
from tests.support.pipelines import rows_of, small_shop, tables_of

pytestmark = pytest.mark.slow

PROGRAMS = ROOT / ".venv-airflow/bin"
PAIRS = {"pairs": {"min_count": 2}}


@pytest.fixture
def settings(tmp_path):
    assert PROGRAMS.exists(), "`make test` installs Airflow's environment"
    return environment(
        AIRFLOW_HOME=str(tmp_path / "airflow"),
        AIRFLOW__CORE__DAGS_FOLDER=str(ROOT / "jobs/dags"),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION="False",
        AIRFLOW__CORE__PARALLELISM="1",
        AIRFLOW_CONN_SPARK_DEFAULT='{"conn_type": "spark", "host": "local[2]"}',
        BASKETRY_CONF=str(small_shop(tmp_path, sections=PAIRS)),
    )


def test_each_kind_of_run_submits_the_last_whole_day(settings, tmp_path):
    recorder, submitted, report = tmp_path / "bin/spark-submit", tmp_path / "submitted", tmp_path / "runs.json"
    recorder.parent.mkdir()
    recorder.write_text(f'#!/bin/sh\necho "$@" > "{submitted}"\n')
    recorder.chmod(0o755)
    settings["PATH"] = f"{recorder.parent}{os.pathsep}{settings['PATH']}"
    finished([PROGRAMS / "python", Path(__file__).with_name("airflow_runs.py"), submitted, report], env=settings)
    runs = json.loads(report.read_text())
    (scheduled,) = (run for run in runs if run["kind"] == "scheduled")
    manual = {run["name"]: run for run in runs if run["kind"] == "manual"}
    for run in (scheduled, manual["by-hand"]):
        assert date.fromisoformat(run["day"]) == date.fromisoformat(run["started"]) - timedelta(1)
    assert manual["for-a-date"]["day"] == "2026-02-28"
    assert sorted(run["day"] for run in runs if run["kind"] == "backfill") == ["2026-01-01", "2026-01-02", "2026-01-03"]


@pytest.mark.spark
def test_the_run_at_midnight_gives_the_rows_of_the_day_before(cli, settings, tmp_path):
    finished([PROGRAMS / "airflow", "db", "migrate"], env=settings)
    finished([PROGRAMS / "airflow", "dags", "test", "basketry_daily", "2026-01-02"], env=settings)
    assert [(run["engine"], run["run_date"]) for run in rows_of(tmp_path / "gold/runs")] == [
        ("spark", date(2026, 1, 1))
    ]
    assert cli("run", small_shop(tmp_path, "expected", PAIRS), "--date", "2026-01-01").code == 0
    assert tables_of(tmp_path / "gold", PAIRS) == tables_of(tmp_path / "expected", PAIRS)
