"""HDFS without a JVM, by the client that deltalake has inside it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from hdfs_native import Client
from pyarrow import fs

from basketry.core.io.filesystems.handler import Files, Ranges, file_info


class HdfsFiles(Files):
    def __init__(self, address: str) -> None:
        """Without a host, it is the default file system of the configuration in HADOOP_CONF_DIR."""
        with _as_os_error():
            self._client = Client(address if address.partition("//")[2] else None)

    def status(self, path: str) -> fs.FileInfo:
        with _as_os_error():
            return _info(self._client.get_file_info(path))

    def entries(self, path: str, recursive: bool) -> list[fs.FileInfo]:
        with _as_os_error():
            return list(map(_info, self._client.list_status(path, recursive)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        with _as_os_error():
            file = self._client.read(path)
        return pa.PythonFile(Ranges(file.size, _as_os_error()(file.read_range), file.close), "r")

    def open_output_stream(self, path: str, _metadata: Any = None) -> pa.NativeFile:
        with _as_os_error():
            return pa.PythonFile(_Output(self._client.create(path)), "w")

    def move(self, source: str, target: str) -> None:
        with _as_os_error():
            self._client.rename(source, target, overwrite=True)

    def delete_file(self, path: str) -> None:
        with _as_os_error():
            self._client.delete(path)


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise OSError(str(error)) from error


class _Output:
    closed = False

    def __init__(self, file: Any) -> None:
        self._file = file

    def write(self, data: Any) -> None:
        with _as_os_error():
            self._file.write(bytes(data))

    def close(self) -> None:
        self.closed = True
        with _as_os_error():
            self._file.close()


def _info(status: Any) -> fs.FileInfo:
    return file_info(status.path, status.isdir, status.length, status.modification_time)
