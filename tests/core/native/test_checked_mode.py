"""With NUMBA_BOUNDSCHECK=1, an access through a pointer or a vector raises IndexError where it leaves its memory."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

KERNEL = """
import json
import numpy as np
from basketry.core.native.jit import bare
from basketry.core.native.pointers import Int64s, Record, as_int32s, part, pointer_to
from basketry.core.native.vectors import load, splat, store, total

class Holder(Record):
    words: Int64s

typed = Holder.typed

@bare
def access(holders, array, way, index):
    words = typed(holders[0]).words
    if way == 0:
        return words[index]
    if way == 1:
        words[index] = 1
    elif way == 2:
        return (part(words, 4, 6) + 1)[index]
    elif way == 3:
        return part(words, 12, 8)[index]
    elif way == 4:
        return as_int32s(words)[index]
    elif way == 5:
        store(words, index, splat(1))
    else:
        return total(load(array, index))
    return 0

def allowed(way, index):
    try:
        access(holders, array, way, index)
    except IndexError as error:
        assert "basketry.probe.access" in str(error)
        return False
    return True

array = np.zeros(300, np.int64)[100:116]  # What lies around it is ours too, so an unchecked access does no harm.
holders = np.zeros(1, Holder.dtype)
holders[0]["words"] = pointer_to(array.ctypes.data, array.nbytes)
print(json.dumps([[index for index in range(-20, 40) if allowed(way, index)] for way in range(7)]))
"""


def test_only_checked_mode_catches_accesses_out_of_range_and_it_is_cached_apart(tmp_path):
    def allowed(checked):
        script = f"import basketry; basketry.__path__.append({str(tmp_path)!r}); import basketry.probe"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_BOUNDSCHECK": str(checked)}
        done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    (tmp_path / "probe.py").write_text(KERNEL)
    assert allowed(0) == [list(range(-20, 40))] * 7
    inside = [range(16), range(16), range(-1, 5), range(4), range(32), range(9), range(9)]
    assert allowed(1) == list(map(list, inside))
    assert len(list((tmp_path / "cache").rglob("*probe.access-*.nbc"))) == 2
