"""Run a basketry pipeline each midnight, UTC, for the day that has just ended.

Every run mines the day before its logical date, whether it was scheduled, triggered by hand or backfilled.
A rerun replaces its date and skips the sections that have finished, so retries and backfills are safe.

BASKETRY_HOME is the checkout, and BASKETRY_CONF the pipeline file. BASKETRY_SPARK names a file in conf/spark/.
The Airflow connection `spark_default` gives the master.
"""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, CronTriggerTimetable

HOME = Path(os.environ.get("BASKETRY_HOME", Path(__file__).resolve().parents[2]))
CONF = HOME / os.environ.get("BASKETRY_CONF", "conf/demo.toml")
SPARK = os.environ.get("BASKETRY_SPARK", "local")

with DAG(
    "basketry_daily",
    # Its logical date is the midnight at which it starts. A plain "@daily" means that only under default settings.
    schedule=CronTriggerTimetable("0 0 * * *", timezone="UTC"),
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
        deploy_mode=None if SPARK == "local" else "cluster",  # Or Airflow cannot find the application to kill it.
        files=str(CONF),
        # In cluster mode the driver finds the file in its working folder. A manual run may have no logical date.
        application_args=[
            str(CONF) if SPARK == "local" else CONF.name,
            "--date",
            "{{ macros.ds_add((dag_run.logical_date or dag_run.run_after) | ds, -1) }}",
        ],
    )
