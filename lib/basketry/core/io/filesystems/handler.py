"""The part of Arrow's file system interface that basketry uses, for stores that Python code reaches."""

import io
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyarrow import fs


class Files(fs.FileSystemHandler):
    """Every failure of the store is an OSError."""

    @abstractmethod
    def status(self, path: str) -> fs.FileInfo:
        """Raises FileNotFoundError if nothing is there."""

    @abstractmethod
    def entries(self, path: str, recursive: bool) -> list[fs.FileInfo]:
        """What lies in a folder. A recursive list may leave out the folders."""

    @abstractmethod
    def open_input_file(self, path: str) -> pa.NativeFile: ...

    def open_input_stream(self, path: str) -> pa.NativeFile:
        return self.open_input_file(path)

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return list(map(self._info, paths))

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        try:
            return self.entries(selector.base_dir, selector.recursive)
        except FileNotFoundError:
            if selector.allow_not_found:
                return []
            raise

    def get_type_name(self) -> str:
        return type(self).__name__

    def normalize_path(self, path: str) -> str:
        return path

    def _info(self, path: str) -> fs.FileInfo:
        try:
            return self.status(path)
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    def _refuse(self, *_arguments: Any, **_options: Any) -> Any:
        raise io.UnsupportedOperation(f"{self.get_type_name()} cannot do that")

    create_dir = delete_dir = delete_dir_contents = delete_root_dir_contents = delete_file = _refuse
    move = copy_file = open_output_stream = open_append_stream = _refuse


def file_info(path: str, is_folder: bool, size: int, milliseconds: int) -> fs.FileInfo:
    if is_folder:
        return fs.FileInfo(path, fs.FileType.Directory)
    return fs.FileInfo(path, fs.FileType.File, size=size, mtime_ns=milliseconds * 1_000_000)


class Ranges(io.RawIOBase):
    """A file of which `read_at(start, length)` gives any range."""

    def __init__(self, size: int, read_at: Callable[[int, int], bytes], release: Callable[[], None]) -> None:
        self._size, self._read_at, self._release, self._at = size, read_at, release, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self._size - self._at)
        wanted = left if size is None or size < 0 else min(size, left)
        data = self._read_at(self._at, wanted) if wanted else b""
        if len(data) < wanted:
            raise OSError("the file became shorter while it was being read")
        self._at += wanted
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._release()
