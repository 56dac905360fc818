"""Any file system of a classic Spark session's Hadoop, with that session's credentials, through py4j."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyarrow import fs

from basketry.core.engines.spark.cleanup import later
from basketry.core.io.filesystems.addresses import Root
from basketry.core.io.filesystems.handler import Files, Ranges, file_info
from basketry.core.model.errors import InputError

_MESSAGE_BYTES = 1 << 22
_FIELDS = ("getPath", "isDirectory", "getLen", "getModificationTime")
_NO_CONNECTOR = re.compile("UnsupportedFileSystemException|ClassNotFoundException")


def has_connector(session: Any, scheme: str) -> bool:
    try:
        session._jvm.org.apache.hadoop.fs.FileSystem.getFileSystemClass(scheme, _settings(session))
    except Py4JJavaError:
        return False
    return True


class HadoopFiles(Files):
    def __init__(self, session: Any, root: Root) -> None:
        jvm, self._root = session._jvm, root
        hadoop, self._gateway = jvm.org.apache.hadoop, session.sparkContext._gateway
        # Each step of such a name is a call to the JVM, so they are looked up once.
        self._Path, self._Limited, self._List = hadoop.fs.Path, hadoop.util.LimitInputStream, jvm.java.util.ArrayList
        self._to_text, self._join = jvm.org.apache.commons.io.IOUtils.toString, hadoop.util.StringUtils.join
        self._getters = [self._getter(name) for name in _FIELDS]
        self._settings, self._stores = _settings(session), dict[str, Any]()

    def status(self, path: str) -> fs.FileInfo:
        with self._opened(path) as (store, place):
            status = store.getFileStatus(place)
            return file_info(path, status.isDirectory(), status.getLen(), status.getModificationTime())

    def entries(self, path: str, recursive: bool) -> list[fs.FileInfo]:
        """However many they are, each field comes over as one text."""
        to_list = self._gateway.jvm.org.apache.hadoop.util.functional.RemoteIterators.toList
        with self._opened(path) as (store, place):
            statuses = to_list(store.listFiles(place, True) if recursive else store.listStatusIterator(place))
            columns = [self._column(statuses, getter) for getter in self._getters] if statuses.size() else []
        return [
            file_info(self._root.path_of(uri, path), folder == "true", int(size), int(modified))
            for uri, folder, size, modified in zip(*columns, strict=True)
        ]

    def open_input_file(self, path: str) -> pa.NativeFile:
        with self._opened(path) as (store, place):
            size, stream = store.getFileStatus(place).getLen(), store.open(place)

        def read_at(start: int, length: int) -> bytes:
            """As text, since py4j turns an array of bytes into Python's one byte at a time."""
            with _as_os_error():
                stream.seek(start)
                lengths = (min(_MESSAGE_BYTES, length - done) for done in range(0, length, _MESSAGE_BYTES))
                return b"".join(self._to_text(self._Limited(stream, n), "latin1").encode("latin1") for n in lengths)

        return pa.PythonFile(Ranges(size, read_at, lambda: later(lambda: stream.close())), "r")

    def create(self, path: str) -> "Output":
        with self._opened(path) as (store, place):
            return Output(store.create(place))

    def open_output_stream(self, path: str, _metadata: Any = None) -> pa.NativeFile:
        return pa.BufferedOutputStream(pa.PythonFile(self.create(path), "w"), _MESSAGE_BYTES)

    def move(self, source: str, target: str) -> None:
        """It replaces a file that is there, in one step on HDFS."""
        hadoop = self._gateway.jvm.org.apache.hadoop.fs
        options = self._gateway.new_array(getattr(hadoop, "Options$Rename"), 1)
        options[0] = getattr(hadoop, "Options$Rename").OVERWRITE
        with self._opened(source) as (store, place):
            hadoop.FileUtil.rename(store, place, self._Path(self._root.uri_of(target)), options)

    def create_dir(self, path: str, _recursive: bool = True) -> None:
        with self._opened(path) as (store, place):
            store.mkdirs(place)

    def delete_file(self, path: str) -> None:
        with self._opened(path) as (store, place):
            store.delete(place, False)

    @contextmanager
    def _opened(self, path: str) -> Iterator[tuple[Any, Any]]:
        """Hadoop's FileSystem, of which each bucket has its own, and its Path."""
        with _as_os_error():
            place, bucket = self._Path(self._root.uri_of(path)), path.partition("/")[0]
            if bucket not in self._stores:
                self._stores[bucket] = place.getFileSystem(self._settings)
            yield self._stores[bucket], place

    def _getter(self, name: str) -> Any:
        """A method of FileStatus, as a function that the JVM can apply to a whole list."""
        java = self._gateway.jvm.java
        status = self._gateway.jvm.org.apache.hadoop.fs.FileStatus._java_lang_class
        method = status.getMethod(name, self._gateway.new_array(java.lang.Class, 0))
        handle = java.lang.invoke.MethodHandles.publicLookup().unreflect(method)
        operator = java.util.function.UnaryOperator._java_lang_class
        return java.lang.invoke.MethodHandleProxies.asInterfaceInstance(operator, handle)

    def _column(self, statuses: Any, getter: Any) -> list[str]:
        values = self._List(statuses)
        values.replaceAll(getter)
        return list(self._join("\0", values).split("\0"))


class Output:
    closed = False

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, data: Any) -> None:
        view = memoryview(data)
        with _as_os_error():
            for start in range(0, len(view), _MESSAGE_BYTES):
                self._stream.write(bytes(view[start : start + _MESSAGE_BYTES]))

    def flush(self) -> None:
        """Nothing is of use before the file is closed."""

    def close(self) -> None:
        self.closed = True
        with _as_os_error():
            self._stream.close()

    def abort(self) -> None:
        """Drop an upload to S3, so that no object comes of it."""
        with _as_os_error():
            self._stream.abort()


def _settings(session: Any) -> Any:
    """With those that were set on the session after it started."""
    return session._jsparkSession.sessionState().newHadoopConf()


@contextmanager
def _as_os_error() -> Iterator[None]:
    from pyspark.errors import PySparkException

    try:
        yield
    except PySparkException as error:  # PySpark converts some of Java's, such as IllegalArgumentException.
        raise OSError(str(error)) from None
    except Py4JJavaError as error:
        cause = str(error.java_exception.toString())
        if cause.startswith("java.io.FileNotFoundException"):
            raise FileNotFoundError(cause.partition(": ")[2]) from None
        if _NO_CONNECTOR.search(cause):
            raise InputError(
                f"this Spark session has no connector for such a path: {cause.rpartition(': ')[2]}"
            ) from None
        raise OSError(re.sub(r"^(\w+\.)+", "", cause)) from None
