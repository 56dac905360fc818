"""Run a basketry pipeline once a day, for the run's logical date.

A rerun replaces its date and skips the sections that have finished, so retries and backfills are safe.

BASKETRY_HOME is the checkout, and BASKETRY_CONF the pipeline file. BASKETRY_SPARK names a file in conf/spark/.
The Airflow connection `spark_default` gives the master.
"""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG

HOME = Path(os.environ.get("BASKETRY_HOME", Path(__file__).resolve().parents[2]))
CONF = HOME / os.environ.get("BASKETRY_CONF", "conf/demo.toml")
SPARK = os.environ.get("BASKETRY_SPARK", "local")

with DAG(
    "basketry_daily",
    schedule="@daily",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5), "retry_exponential_backoff": 2},
) as dag:
    SparkSubmitOperator(
        task_id="mine",
        name="basketry",
        application=str(HOME / "jobs/run.py"),
        properties_file=str(HOME / f"conf/spark/{SPARK}.properties"),
        files=str(CONF),
        # In cluster mode the driver finds the file in its working folder. A manual run has no logical date.
        application_args=[
            str(CONF) if SPARK == "local" else CONF.name,
            "--date",
            "{{ (dag_run.logical_date or dag_run.run_after) | ds }}",
        ],
    )
