"""Spark's own programs, started on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
LOOPBACK = "127.0.0.1"
SUBMIT = ["spark-submit", "--properties-file", "conf/spark/local.properties", "--conf", "spark.ui.enabled=false"]


def environment(**more):
    import pyspark

    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return kept | {"PATH": path, "SPARK_HOME": str(Path(pyspark.__file__).parent), "SPARK_LOCAL_IP": LOOPBACK, **more}


def finished(command, **settings):
    options = {"cwd": ROOT, "env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | settings
    done = subprocess.run(list(map(str, command)), text=True, timeout=900, check=False, **options)
    causes = [line for line in done.stdout.splitlines() if line.startswith("error: ")]
    assert done.returncode == 0, "\n".join([*causes, ""]) + done.stdout[-5000:] + (done.stderr or "")[-5000:]
    return done.stdout


def submit(*arguments, **settings):
    return finished([*SUBMIT, *arguments], **settings)


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.time() + seconds
    while not (value := condition()):
        assert time.time() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def running(command, log, **settings):
    """A process that is killed, with its children, when the block ends."""
    options = {"cwd": ROOT, "env": environment(), "stderr": subprocess.STDOUT, "start_new_session": True} | settings
    with log.open("w") as output, subprocess.Popen(list(map(str, command)), stdout=output, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def connect_server(folder, *settings):
    """A Spark Connect server with Delta, and its address."""
    port = free_port()
    binding = {"port": port, "address": LOOPBACK}
    bound = [
        word for name, value in binding.items() for word in ("--conf", f"spark.connect.grpc.binding.{name}={value}")
    ]
    server = ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with running([*SUBMIT, "--master", "local[2]", *bound, *settings, *server], folder / "server.log"):
        wait_until(lambda: listening(port))
        yield f"sc://{LOOPBACK}:{port}"
