"""S3, Azure and Google storage on loopback. Each yields the environment that leads there, with made-up credentials."""

import base64
import getpass
import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from email.utils import format_datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import boto3
import pytest
from gcp_storage_emulator.exceptions import NotFound
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage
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
def google():
    storage = Storage(use_memory_fs=True)
    create_bucket(BUCKET, storage)
    with _serving(partial(_Google, storage)) as address:
        yield {"STORAGE_EMULATOR_HOST": address}


class _Google(RequestHandler):
    """The emulator has Google's JSON interface, for Arrow and Hadoop. This adds the XML calls that deltalake makes."""

    def _xml(self):
        url = urlsplit(self.path)
        named = re.fullmatch(f"/{BUCKET}/?(.*)", unquote(url.path))
        if not named:
            return getattr(super(), f"do_{self.command}")()
        try:
            if not named[1]:
                return self._list(dict(parse_qsl(url.query)))
            if self.command == "PUT" and self.headers["x-goog-if-generation-match"] == "0" and self._has(named[1]):
                self.rfile.read(int(self.headers["Content-Length"]))
                return self._reply(412)
            if self.command == "PUT":
                return super().do_PUT()
            self._get(named[1])
        except NotFound:
            self._reply(404)

    do_GET = do_HEAD = do_PUT = _xml

    def end_headers(self):
        self.send_header("ETag", '"any"')
        super().end_headers()

    def _has(self, name):
        return any(found["name"] == name for found in self.storage.get_file_list(BUCKET, name)[0])

    def _get(self, name):
        changed = format_datetime(datetime.fromisoformat(self.storage.get_file_obj(BUCKET, name)["updated"]), True)
        content, headers = self.storage.get_file(BUCKET, name), {"Last-Modified": changed}
        if not self.headers["Range"]:
            return self._reply(200, content, headers)
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        part = range(len(content))[
            slice(int(first), int(last or len(content)) + 1) if first else slice(-int(last), None)
        ]
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{len(content)}"
        return self._reply(206, content[part.start : part.stop], headers)

    def _list(self, query):
        files, folders = self.storage.get_file_list(BUCKET, query.get("prefix"), query.get("delimiter"))
        rows = [
            f"<Contents><Key>{escape(file['name'])}</Key><Size>{file['size']}</Size>"
            f"<LastModified>{file['updated']}</LastModified></Contents>"
            for file in files
            if file["name"] > query.get("start-after", "")
        ]
        rows += [f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>" for folder in folders]
        self._reply(200, f"<ListBucketResult>{''.join(rows)}</ListBucketResult>".encode())

    def _reply(self, status, content=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)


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
            for store in (s3(folder), azurite(folder), google()):
                for name, value in stack.enter_context(store).items():
                    patch.setenv(name, value)
        patch.setenv("HADOOP_CONF_DIR", str(started.result().conf_dir))
        patch.setenv("HADOOP_USER_NAME", getpass.getuser())
        yield {
            "s3": f"s3://{BUCKET}/a b",
            "azure": f"abfss://{BUCKET}@{ACCOUNT}.blob.core.windows.net/data",
            "google": f"gs://{BUCKET}/data",
            "hdfs": f"{started.result().url}/a b",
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
