"""Run a basketry pipeline each midnight, UTC, for the day that has just ended.

Every run mines the day before its logical date, whether it was scheduled, triggered by hand or backfilled.
A rerun replaces its date and skips the sections that have finished, so retries and backfills are safe.

BASKETRY_HOME is the checkout, and BASKETRY_CONF the pipeline file. BASKETRY_SPARK names a file in conf/spark/, or is
the path of another like them. The Airflow connection `spark_default` gives the master.
"""

import os
import sys
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, BaseHook, CronTriggerTimetable

HOME = Path(os.environ.get("BASKETRY_HOME", Path(__file__).resolve().parents[2])).resolve()
CONF = HOME / os.environ.get("BASKETRY_CONF", "conf/demo.toml")
SPARK = os.environ.get("BASKETRY_SPARK", "local")
SETTINGS = HOME / (SPARK if SPARK.endswith(".properties") else f"conf/spark/{SPARK}.properties")

sys.path.append(str(HOME / "lib"))
from basketry.core.engines.spark import submit  # noqa: E402

WANTED = submit.read_properties(SETTINGS)
IN_CLUSTER = WANTED.get("spark.submit.deployMode") == "cluster"
NAMESPACE = "spark.kubernetes.namespace"


class BasketryOperator(SparkSubmitOperator):
    """Submits as `basketry submit` does, and can always kill what it submitted."""

    def execute(self, context: Any) -> None:
        connection = BaseHook.get_connection("spark_default")
        extra = connection.extra_dejson
        installed = submit.installation(extra.get("spark-binary", "spark-submit"))
        settings = installed.defaults | submit.fitted(WANTED, installed)
        if "k8s" in f"{connection.conn_type} {connection.host}":
            # Airflow deletes the driver's pod by its namespace, and does not look for that in a properties file.
            self.conf = {NAMESPACE: extra.get("namespace") or settings.get(NAMESPACE, "default")}
        with submit.properties_file(settings) as self.properties_file, chdir(HOME):
            super().execute(context)

    def on_kill(self) -> None:
        """On YARN the operator knows only the REST API, which needs more settings. Its hook runs `yarn` instead."""
        if self._hook:
            self._hook.on_kill()


with DAG(
    "basketry_daily",
    # Its logical date is the midnight at which it starts. A plain "@daily" means that only under default settings.
    schedule=CronTriggerTimetable("0 0 * * *", timezone="UTC"),
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5), "retry_exponential_backoff": 2},
) as dag:
    BasketryOperator(
        task_id="mine",
        name="basketry",
        application=str(HOME / "jobs/run.py"),
        deploy_mode="cluster" if IN_CLUSTER else None,  # Or Airflow cannot find the application to kill it.
        durable=False,  # With the default, YARN is refused unless the connection names its REST API.
        files=str(CONF),
        # In cluster mode the driver finds the file in its working folder. A manual run may have no logical date.
        application_args=[
            CONF.name if IN_CLUSTER else str(CONF),
            "--date",
            "{{ macros.ds_add((dag_run.logical_date or dag_run.run_after) | ds, -1) }}",
        ],
    )
