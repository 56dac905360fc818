"""A standalone cluster whose workers have nothing installed."""

import os
import shutil
import signal
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path

from tests.clusters.support import built_archive
from tests.support.clusters import (
    LOOPBACK,
    SUBMIT,
    environment,
    free_port,
    listening,
    running,
    wait_until,
)
from tests.support.pipelines import small_shop, tables_of

DAY = ["--date", "2026-01-01"]
PAIRS = {"pairs": {"min_count": 2}}
SEARCHES = PAIRS | {"itemsets": {"min_count": 2}, "transversals": {"max_size": 3}}


def local_tables(cli, tmp_path, **sections):
    assert cli("run", small_shop(tmp_path, "expected", **sections), *DAY).code == 0
    return tables_of(tmp_path / "expected", *sections.values())


def executor_of(worker):
    children = (
        pid for task in Path(f"/proc/{worker.pid}/task").iterdir() for pid in (task / "children").read_text().split()
    )
    return next(int(pid) for pid in children if b"ExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes())


def test_bare_workers_run_from_the_archive_and_survive_a_killed_executor(cli, tmp_path):
    archive, port = built_archive(), free_port()
    with tarfile.open(archive) as packed:
        assert any(name.endswith(".nbc") for name in packed.getnames())
    home, master = environment()["SPARK_HOME"], f"spark://{LOOPBACK}:{port}"
    java = Path(shutil.which("java")).resolve().parents[1]
    bare = {"PATH": "/usr/bin:/bin", "SPARK_HOME": home, "JAVA_HOME": str(java), "SPARK_LOCAL_IP": LOOPBACK}
    bare["JDK_JAVA_OPTIONS"] = os.environ.get("JDK_JAVA_OPTIONS", "")
    with ExitStack() as cluster:

        def start(kind, name, *options):
            command = [
                f"{home}/bin/spark-class",
                f"org.apache.spark.deploy.{kind}",
                "--host",
                LOOPBACK,
                "--webui-port",
                0,
            ]
            return cluster.enter_context(running([*command, *options], tmp_path / f"{name}.log", env=bare))

        start("master.Master", "master", "--port", port)
        wait_until(lambda: listening(port))
        workers = [start("worker.Worker", name, "-c", 1, "-m", "1g", "-d", tmp_path / name, master) for name in "xy"]
        shipping = ["--archives", f"{archive}#env", "--conf", "spark.pyspark.python=./env/python"]
        driver = ["--conf", f"spark.pyspark.driver.python={sys.executable}", "--master", master]
        log = tmp_path / "job.log"
        job = cluster.enter_context(
            running([*SUBMIT, *shipping, *driver, "jobs/run.py", small_shop(tmp_path, sections=SEARCHES), *DAY], log)
        )
        wait_until(lambda: list(tmp_path.glob("gold/pairs/_delta_log/*.json")) or job.poll() is not None, 400)
        os.kill(executor_of(workers[0]), signal.SIGKILL)
        assert job.wait(400) == 0, log.read_text()[-5000:]
    assert "Lost executor" in log.read_text()
    assert tables_of(tmp_path / "gold", SEARCHES) == local_tables(cli, tmp_path, sections=SEARCHES)
    executor_logs = [path.read_text() for path in tmp_path.glob("[xy]/*/*/stderr")]
    assert len(executor_logs) >= 2
    assert not any("compiling kernels" in text for text in executor_logs)
