"""Timing and reporting for the benchmarks. docs/performance.md has the method."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRATCH = Path(os.environ.get("BASKETRY_BENCH_DIR", ROOT / "build/bench"))
REPEATS = int(os.environ.get("BASKETRY_BENCH_REPEATS", "3"))
SLOW, SLOW_PEER = 20, 3
"""What takes longer than this many seconds is timed once."""


class Unavailable(Exception):
    """A case cannot run here; the message says what is missing."""


@dataclass
class Timing:
    seconds: float
    answer: object = None
    finished: bool = True
    """If not, `seconds` is a lower bound."""


def data(name=""):
    if not os.environ.get("BASKETRY_DATA"):
        raise Unavailable("set BASKETRY_DATA to the folder of public data sets")
    return Path(os.environ["BASKETRY_DATA"], name)


def scratch(name):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return SCRATCH / name


def lake(baskets, *options):
    """A generated lake, made once by the generator that comes with the data sets."""
    path = scratch("_".join(["lake", str(baskets), *(str(option).strip("-") for option in options)]))
    if not path.exists():
        draft = path.with_suffix(".draft")
        maker = data().parent / "tools/make_lake.py"
        subprocess.run([sys.executable, maker, draft, "--baskets", str(baskets), *map(str, options)], check=True)
        draft.rename(path)
    return path


def measure(function, warm=False, slow=SLOW):
    """The median time of a call, and what it returns."""
    if warm:
        function()
    times = []
    while len(times) < REPEATS and max(times, default=0) < slow:
        began = time.perf_counter()
        answer = function()
        times.append(time.perf_counter() - began)
    return Timing(statistics.median(times), answer)


def program(*arguments, timeout=120):
    """Time another program, whose output is the answer. None, with a remark, if it is not on PATH."""
    if not shutil.which(arguments[0]):
        print(f"  ({arguments[0]} is not on PATH, so it is left out)")
        return None

    def run():
        done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, timeout=timeout, check=False)
        return done.stdout + done.stderr

    try:
        return measure(run, slow=SLOW_PEER)
    except subprocess.TimeoutExpired:
        return Timing(timeout, finished=False)


def command(*arguments):
    """The whole-process time of our own command, with its rows thrown away."""
    call = [sys.executable, "-m", "basketry", *map(str, arguments), "--quiet"]
    return measure(lambda: subprocess.run(call, stdout=subprocess.DEVNULL, check=True))


def flags(options):
    """Python's keywords, as the command spells them."""
    return [f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}" for key, value in options.items()]


def spark():
    from basketry.core.engines.spark.session import open_session

    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--driver-memory 8g pyspark-shell")
    return open_session(None, None)


def compare(case, ours, peers, target=None, *, one_thread=None, whole=None):
    """Print one case, and return our speed as a multiple of the best peer's. Finished peers must share our answer."""
    peers = {name: timing for name, timing in peers.items() if timing}
    for name, timing in peers.items():
        assert not timing.finished or timing.answer == ours.answer, (
            f"{case}: {name} gave {timing.answer}, not {ours.answer}"
        )
    beside = [
        f"{name} {timing.seconds:.3f} s" for name, timing in (("1 thread", one_thread), ("command", whole)) if timing
    ]
    line = f"{case}: {ours.seconds:.3f} s" + (f" ({', '.join(beside)})" if beside else "")
    line += "".join(
        f"; {name} {'' if timing.finished else '> '}{timing.seconds:.3f} s" for name, timing in peers.items()
    )
    if not peers:
        print(line, flush=True)
        return None
    ratio = min(timing.seconds for timing in peers.values()) / ours.seconds
    verdict(f"{line}; ratio", ratio, at_least=target)
    return ratio


def mean_ratio(case, ratios, target):
    if ratios := [ratio for ratio in ratios if ratio]:
        verdict(f"{case}, geometric mean", statistics.geometric_mean(ratios), at_least=target)


def verdict(case, value, *, at_least=None, at_most=None):
    """Print a figure beside its target."""
    target = ""
    if at_least is not None:
        target = f" [{'met' if value >= at_least else 'MISSED'}: at least {at_least:g}]"
    if at_most is not None:
        target = f" [{'met' if value <= at_most else 'MISSED'}: at most {at_most:g}]"
    print(f"{case} {value:.3g}{target}", flush=True)
