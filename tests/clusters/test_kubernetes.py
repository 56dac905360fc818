"""The DAG and the real spark-submit against a mock of Kubernetes' API. No pod runs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.clusters.support_airflow import settings_file, task
from tests.support.clusters import LOOPBACK, wait_until
from tests.support.pipelines import small_shop


class Api(BaseHTTPRequestHandler):
    """It keeps what is made, and tells whoever watches a pod that it is running."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        made = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        made["metadata"] |= {"uid": "1", "resourceVersion": "1"}
        self.server.made[made["kind"]] = made
        self.answer(201, made)

    do_PATCH = do_PUT = do_POST

    def running_pod(self):
        return self.server.made["Pod"] | {"status": {"phase": "Running"}}

    def do_GET(self):
        if "/pods/" in self.path:  # Spark asks for the pod as well, if the watch has not yet told of it.
            self.answer(200, self.running_pod())
            return
        if "watch=true" not in self.path or self.headers["Upgrade"]:
            self.answer(200, {})  # Refused a WebSocket in this way, the client watches over HTTP.
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        event = json.dumps({"type": "ADDED", "object": self.running_pod()})
        self.wfile.write(f"{len(event) + 1:x}\r\n{event}\n\r\n".encode())

    def do_DELETE(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.deleted.append(self.path.partition("?")[0])
        self.answer(200, {"kind": "Pod", "apiVersion": "v1"})

    def answer(self, code, body):
        text = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


@pytest.fixture
def api():
    with ThreadingHTTPServer((LOOPBACK, 0), Api) as server:
        server.made, server.deleted = {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def kube_config(path, address):
    named = {
        "cluster": {"server": address},
        "user": {"token": "made-up"},
        "context": {"cluster": "mock", "user": "mock"},
    }
    lists = {f"{kind}s": [{"name": "mock", kind: body}] for kind, body in named.items()}
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": "mock", **lists}))
    return path


def test_the_driver_gets_the_job_the_pipeline_and_the_archive_and_a_killed_task_deletes_it(api, tmp_path):
    address, log, staging = f"http://{LOOPBACK}:{api.server_port}", tmp_path / "task.log", tmp_path / "staging"
    (tmp_path / "env.tar.gz").write_text("never unpacked")
    settings = {
        "spark.kubernetes.file.upload.path": staging.as_uri(),
        "spark.archives": f"{tmp_path}/env.tar.gz#env",
        "spark.jars.packages": "",
    }
    variables = {
        "BASKETRY_SPARK": settings_file(tmp_path / "own.properties", "kubernetes", settings),
        "BASKETRY_CONF": small_shop(tmp_path),
        "KUBECONFIG": kube_config(tmp_path / "kubeconfig", address),
        "AIRFLOW__KUBERNETES_EXECUTOR__IN_CLUSTER": "False",
    }
    with task(tmp_path, log, {"host": f"k8s://{address}"}, **variables) as run:
        wait_until(lambda: run.poll() is not None or "Cannot execute" in log.read_text() or "pod: " in log.read_text())
        assert "Identified spark driver pod" in log.read_text(), log.read_text()[-5000:]
        run.terminate()
        pod = api.made["Pod"]
        assert wait_until(lambda: api.deleted, 60) == [f"/api/v1/namespaces/default/pods/{pod['metadata']['name']}"]
    (driver,) = pod["spec"]["containers"]
    assert driver["image"] == "apache/spark:4.3.0-python3"
    assert driver["args"][-3:] == ["gold.toml", "--date", "2026-01-01"]
    assert {"name": "PYSPARK_PYTHON", "value": "./env/python"} in driver["env"]
    uploaded = {path.name: path for path in staging.glob("*/[!.]*")}
    assert set(uploaded) == {"run.py", "gold.toml", "env.tar.gz"}
    properties = api.made["ConfigMap"]["data"]["spark.properties"].replace("\\", "")
    assert str(uploaded["gold.toml"]) in properties
    assert f"{uploaded['env.tar.gz']}#env" in properties
