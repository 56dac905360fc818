"""Run by Airflow's Python: make a scheduled run, manual ones and a backfill, and run the task of each.

These are Airflow's own commands, in one process because each takes seconds to start. The pool has no slots, so the
scheduler makes its run and starts no task.
"""

import json
import sys
from pathlib import Path

from airflow.cli.cli_parser import get_parser
from airflow.models import DagRun
from airflow.utils.session import create_session

DAG = "basketry_daily"


def airflow(*words):
    arguments = get_parser().parse_args(words)
    arguments.func(arguments)


def main(submitted, report):
    airflow("db", "migrate")
    airflow("dags", "reserialize")
    airflow("pools", "set", "default_pool", "0", "none")
    airflow("scheduler", "--num-runs", "1", "--skip-serve-logs")
    airflow("dags", "trigger", DAG, "--run-id", "by-hand")
    airflow("dags", "trigger", DAG, "--run-id", "for-a-date", "--logical-date", "2026-03-01T15:30:00+00:00")
    airflow("backfill", "create", "--dag-id", DAG, "--from-date", "2026-01-02", "--to-date", "2026-01-04")
    with create_session() as session:
        runs = [(run.run_id, run.run_type, str(run.run_after.date())) for run in session.query(DagRun)]
    found = []
    for name, kind, started in runs:
        submitted.unlink(missing_ok=True)
        airflow("tasks", "test", DAG, "mine", name)
        found.append({"name": name, "kind": kind, "started": started, "day": submitted.read_text().split()[-1]})
    report.write_text(json.dumps(found))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
