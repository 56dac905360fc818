"""A Google storage emulator with one bucket: google_server.py BUCKET HOST PORT"""

import re
import sys
from datetime import datetime
from email.utils import format_datetime
from functools import partial
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from gcp_storage_emulator.exceptions import NotFound
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage

BUCKET, HOST, PORT = sys.argv[1:]


class _Google(RequestHandler):
    """The emulator has Google's JSON interface, for Arrow and Hadoop. This adds the XML calls that deltalake makes."""

    def _xml(self):
        url = urlsplit(self.path)
        named = re.fullmatch(f"/{BUCKET}/?(.*)", unquote(url.path))
        asked = re.fullmatch(f"/storage/v1/b/{BUCKET}/o/([^/]+)", url.path)
        if asked and self.command == "GET" and not self._has(unquote(asked[1])):  # Hadoop needs the error's text.
            return self._reply(404, b'{"error": {"code": 404}}', {"Content-Type": "application/json"})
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

    def log_request(self, code="-", _size="-"):
        print(self.requestline, code, flush=True)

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


storage = Storage(use_memory_fs=True)
create_bucket(BUCKET, storage)
ThreadingHTTPServer((HOST, int(PORT)), partial(_Google, storage)).serve_forever()
