"""S3, Azure and Google storage on loopback. Each yields the environment that leads there, with made-up credentials."""

import base64
import getpass
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

from basketry.core.io.locations import Location
from basketry.core.io.sinks.replacing import replacing
from tests.clusters.support import installed
from tests.clusters.support_hadoop import hadoop
from tests.support.clusters import LOOPBACK, free_port, listening, running, wait_until
from tests.support.pipelines import rows_of

BUCKET, ACCOUNT = "shop", "madeup"
SECRET = "made-up-secret-of-the-tests"
AZURE_KEY = base64.b64encode(SECRET.encode()).decode()


@contextmanager
def s3(folder):
    """Its credentials, region and endpoint are in a profile alone, which only a whole chain finds."""
    server = ThreadedMotoServer(LOOPBACK, 0, verbose=False)
    server.start()
    endpoint = f"http://{LOOPBACK}:{server.get_host_and_port()[1]}"
    (folder / "aws-config").write_text(f"[profile shop]\nregion = us-east-1\nendpoint_url = {endpoint}\n")
    (folder / "aws-keys").write_text(f"[shop]\naws_access_key_id = madeup\naws_secret_access_key = {SECRET}\n")
    keys = {"aws_access_key_id": "madeup", "aws_secret_access_key": SECRET}
    boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(Bucket=BUCKET)
    try:
        yield {
            "AWS_PROFILE": "shop",
            "AWS_CONFIG_FILE": str(folder / "aws-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "aws-keys"),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()


@contextmanager
def azurite(folder):
    home, port = installed("azurite", _install_azurite), free_port()
    program = ["node", home / "node_modules/azurite/dist/src/blob/main.js", "--blobHost", LOOPBACK, "--blobPort", port]
    options = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--loose"]
    accounts = {"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"{ACCOUNT}:{AZURE_KEY}"}
    with running(list(map(str, program + options)), folder / "azurite.log", cwd=folder, env=accounts):
        wait_until(lambda: listening(port))
        address = {"storage_authority": f"{LOOPBACK}:{port}", "storage_scheme": "http"}
        settings = {f"{service}_{name}": value for service in ("blob", "dfs") for name, value in address.items()}
        fs.AzureFileSystem(ACCOUNT, account_key=AZURE_KEY, **settings).create_dir(BUCKET)
        yield {"AZURE_STORAGE_ENDPOINT": f"http://{LOOPBACK}:{port}/{ACCOUNT}", "AZURE_STORAGE_ACCOUNT_KEY": AZURE_KEY}


def _install_azurite(folder):
    (folder / "package.json").write_text(json.dumps({"dependencies": {"azurite": "3.35.0"}}))
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=folder, check=True)


@contextmanager
def google(folder):
    """In a process of its own, since Arrow holds the GIL for some of its requests."""
    port = free_port()
    with running([sys.executable, "tests/clusters/google_server.py", BUCKET, LOOPBACK, port], folder / "google.log"):
        wait_until(lambda: listening(port))
        yield {"STORAGE_EMULATOR_HOST": f"http://{LOOPBACK}:{port}"}


@contextmanager
def refusing_store():
    """The environment of a process without rights, and the requests that it then makes in vain."""
    requests = []

    class Refusal(BaseHTTPRequestHandler):
        def refuse(self):
            requests.append(f"{self.command} {self.path}")
            self.send_error(403)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = refuse

        def log_message(self, *_):
            pass

    with _serving(Refusal) as address:
        yield (
            {
                "AWS_ENDPOINT_URL": address,
                "AWS_ACCESS_KEY_ID": "nobody",
                "AWS_SECRET_ACCESS_KEY": "none",
                "AZURE_STORAGE_ENDPOINT": f"{address}/{ACCOUNT}",
                "AZURE_STORAGE_ACCOUNT_KEY": "bm9uZQ==",
                "STORAGE_EMULATOR_HOST": address,
            },
            requests,
        )


@contextmanager
def _serving(handler):
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def every_store(folder):
    """Sets this process's environment for them, and yields a folder's address in each."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "HADOOP_"))]:
            patch.delenv(name)
        with ThreadPoolExecutor(1) as pool:
            started = pool.submit(stack.enter_context, hadoop(folder / "hadoop"))
            for store in (s3(folder), azurite(folder), google(folder)):
                for name, value in stack.enter_context(store).items():
                    patch.setenv(name, value)
        patch.setenv("HADOOP_CONF_DIR", str(started.result().conf_dir))
        patch.setenv("HADOOP_USER_NAME", getpass.getuser())
        yield {
            "s3": f"s3://{BUCKET}/a b",
            "azure": f"abfss://{BUCKET}@{ACCOUNT}.dfs.core.windows.net/data",
            "google": f"gs://{BUCKET}/data",
            "hdfs": f"{started.result().url}/data",
        }


def upload(folder, address):
    for file in (path for path in folder.rglob("*") if path.is_file()):
        with replacing(Location.of(f"{address}/{file.relative_to(folder)}")) as stream:
            stream.write(file.read_bytes())


def names_in(address):
    place = Location.of(address)
    found = place.filesystem.get_file_info(fs.FileSelector(place.path, allow_not_found=True, recursive=True))
    return sorted(info.path.removeprefix(f"{place.path}/") for info in found if info.is_file)


def stored_rows(address):
    return rows_of(address, storage_options=Location.of(address).storage_options)
