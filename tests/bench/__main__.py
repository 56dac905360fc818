"""`python -m tests.bench [WORD...]` runs the `bench_` functions whose `module.name` holds one of the words."""

import importlib
import pkgutil
import sys

from tests import bench
from tests.bench.harness import Unavailable

for found in pkgutil.iter_modules(bench.__path__):
    if found.name.startswith("_"):
        continue
    for name, function in vars(importlib.import_module(f"tests.bench.{found.name}")).items():
        title = f"{found.name}.{name.removeprefix('bench_')}"
        if name.startswith("bench_") and any(word in title for word in sys.argv[1:] or [""]):
            print(f"\n== {title}", flush=True)
            try:
                function()
            except Unavailable as missing:
                print(f"skipped: {missing}")
