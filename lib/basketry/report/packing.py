"""The page's data: arrays in one block of bytes, and a manifest in JSON that points into it. script/data.js reads both.

An array is stored as planes, with the first byte of every number and then the second, which compress far better.
"""

import base64
import zlib
from typing import Any

import msgspec
import numpy as np

_LEVEL = 4
_DROPPED_BITS = 32
"""What is left of a float's 52 bits is good for six digits."""


class Packer:
    def __init__(self) -> None:
        self._stream = zlib.compressobj(_LEVEL)
        self._pieces: list[bytes] = []
        self._size = 0

    def array(self, values: np.ndarray, rounded: bool = False) -> dict[str, Any]:
        """What stands for the numbers in the manifest. Whole numbers are never rounded."""
        whole = bool(((values >= 0) & (values < 2**32) & (values == np.floor(values))).all())
        numbers = values.astype("<u4" if whole else "<f8")
        if rounded and not whole:
            bits = (numbers.view("<u8") + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
            numbers = np.where(np.isfinite(numbers), bits.view("<f8"), numbers)
        place = {"width": numbers.itemsize, "at": self._size, "numbers": len(numbers)}
        for plane in numbers.view(np.uint8).reshape(-1, numbers.itemsize).T:
            self._pieces += [self._stream.compress(plane.tobytes()), self._stream.flush(zlib.Z_BLOCK)]
        self._size += numbers.nbytes
        return place

    def text(self) -> str:
        """All the arrays. Nothing can be added afterwards."""
        return base64.b64encode(b"".join([*self._pieces, self._stream.flush()])).decode()


def packed(manifest: Any) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(manifest), _LEVEL)).decode()
