"""`python -m tests.bench [WORD...]` runs the `bench_` functions whose `module.name` holds one of the words.

Each module gets a process of its own, so that none is timed beside another's JVM or memory.
"""

import importlib
import multiprocessing
import pkgutil
import sys
import time

from tests import bench
from tests.bench.harness import Unavailable


def run(module, words):
    for name, function in vars(importlib.import_module(f"tests.bench.{module}")).items():
        title = f"{module}.{name.removeprefix('bench_')}"
        if name.startswith("bench_") and any(word in title for word in words):
            print(f"\n== {title}, from {time.strftime('%H:%M')}", flush=True)
            try:
                function()
            except Unavailable as missing:
                print(f"skipped: {missing}")


failed = []
for found in pkgutil.iter_modules(bench.__path__):
    if not found.name.startswith("_"):
        process = multiprocessing.get_context("fork").Process(target=run, args=(found.name, sys.argv[1:] or [""]))
        process.start()
        process.join()
        failed += [found.name] if process.exitcode else []
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
