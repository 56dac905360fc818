"""Run one of PAMI's uncertain miners: MINER FILE MIN_COUNT. The last line printed has its seconds and its sets."""

import json
import sys
import time
from importlib import import_module

sys.path.pop(0)  # The benchmarks' names must not hide PAMI's own imports.
name, path, min_count = sys.argv[1:]
module = import_module(f"PAMI.uncertainFrequentPattern.basic.{name}")
miner = getattr(module, {"UVECLAT": "UVEclat"}.get(name, name))(path, int(min_count), "\t")
began = time.perf_counter()
miner.mine()
seconds = time.perf_counter() - began
print(json.dumps([seconds, [(items.split(), count) for items, count in miner.getPatterns().items()]]))
