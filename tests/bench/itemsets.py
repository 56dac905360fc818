"""Itemsets against LCM, Borgelt's fpgrowth and MLlib. fpgrowth is handed parsed rows, which is in its favour."""

import re
import signal
import subprocess
import sys
import threading
import time
from functools import cache

import basketry
from tests.bench._memory import peak_memory
from tests.bench.harness import (
    Timing,
    command,
    compare,
    data,
    lake,
    mean_ratio,
    measure,
    program,
    scratch,
    spark,
    verdict,
)

HARD = [("retail", 2), ("chess", 700), ("connect", 5000), ("T10I4D100K", 2), ("mushroom", 5), ("lake", 500)]
ALL = [("retail", 10), ("chess", 1000), ("T10I4D100K", 5), ("lake", 500)]
WRITTEN = [
    ("retail", 10, "all"),
    ("chess", 1500, "all"),
    ("T10I4D100K", 5, "all"),
    ("retail", 2, "closed"),
    ("connect", 15000, "closed"),
    ("mushroom", 5, "closed"),
]
LCM_MODES = {"closed": "C", "maximal": "M", "all": "F"}
PATIENCE, LEAST_PATIENCE = 8, 10
"""A peer is stopped after so many times our time, which is past the target, but gets at least so many seconds."""
FPGROWTH = """
import signal, sys, time, fim
rows = [list(map(int, line.split())) for line in open(sys.argv[1])]
common = set(rows[0]).intersection(*rows)
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[4]))
began = time.perf_counter()
found = fim.fpgrowth(rows, target=sys.argv[2], supp=-int(sys.argv[3]), report="#")
print(time.perf_counter() - began, int(sum(found.values())) + (sys.argv[2] == "c" and bool(common)))
"""


def source(name):
    return lake(5_000_000) if name == "lake" else data(f"fimi/{name}.dat")


@cache
def as_text(name):
    """The peers read neither Parquet nor a basket with repeats."""
    if name != "lake":
        return source(name)
    import duckdb

    path = scratch("lake_5000000.dat")
    if not path.exists():
        lines = f"SELECT array_to_string(list_distinct(items), ' ') FROM '{source(name)}/*/*.parquet'"
        duckdb.sql(f"COPY ({lines}) TO '{path}' (FORMAT csv, HEADER false, QUOTE '')")
    return path


def ours(name, min_count, kind, **options):
    return basketry.read(source(name), **options).itemsets(kind=kind, min_count=min_count)


def patience(timing, times=PATIENCE):
    return max(times * timing.seconds, LEAST_PATIENCE)


def lcm_on(path, min_count, kind, *output, sizes=None, timeout):
    """It prints the total, and then the number of each size from the empty set on."""
    mode = [LCM_MODES[kind] + "f" * len(output), *(["-l", sizes, "-u", sizes] if sizes else [])]
    timing = program("lcm53", *mode, path, min_count, *output, timeout=timeout)
    if timing and timing.finished:
        total, empty, *_ = map(int, re.findall(r"^\d+$", timing.answer, re.MULTILINE))
        timing.answer = total - empty
    return timing


def fpgrowth(name, min_count, kind, timeout):
    """Its time, and its timeout, start once the rows are parsed."""
    target = {"all": "s"}.get(kind, kind[0])
    call = [sys.executable, "-c", FPGROWTH, as_text(name), target, str(min_count), str(timeout)]
    done = subprocess.run(call, stdout=subprocess.PIPE, check=False)
    if done.returncode == -signal.SIGALRM:
        return Timing(timeout, finished=False)
    done.check_returncode()
    seconds, answer = done.stdout.split()
    return Timing(float(seconds), int(answer))


def counted(name, min_count, kind, target):
    timing = measure(lambda: ours(name, min_count, kind).count(), warm=True)
    lcm = lcm_on(as_text(name), min_count, kind, timeout=patience(timing))
    return compare(
        f"{name} at {min_count}, {kind}",
        timing,
        {"LCM": lcm, "fpgrowth": fpgrowth(name, min_count, kind, lcm.seconds if lcm else patience(timing))},
        target,
        one_thread=measure(lambda: ours(name, min_count, kind, threads=1).count()),
        whole=command("itemsets", source(name), "--kind", kind, "--min-count", min_count, "--count"),
    )


def bench_closed():
    mean_ratio("closed", [counted(*case, "closed", 2) for case in HARD], 6)


def bench_maximal():
    mean_ratio("maximal", [counted(*case, "maximal", 2) for case in HARD], 6)


def bench_all():
    mean_ratio("all", [counted(*case, "all", None) for case in ALL], 3)


def written(name, min_count, kind):
    def write(**options):
        result = ours(name, min_count, kind, **options)
        result.write(scratch("itemsets.parquet"), overwrite=True)
        return result.count()

    timing = measure(write, warm=True)
    peers = {"LCM": lcm_on(as_text(name), min_count, kind, scratch("itemsets.txt"), timeout=patience(timing))}
    case = f"{name} at {min_count}, {kind}, to a file"
    return compare(case, timing, peers, one_thread=measure(lambda: write(threads=1)))


def bench_writing():
    mean_ratio("writing rows", [written(*case) for case in WRITTEN], 3)


def bench_threads():
    for case in (("connect", 1000, "closed"), ("chess", 1, "closed"), ("lake", 500, "closed")):
        two = measure(lambda case=case: ours(*case, threads=2).count())
        one = measure(lambda case=case: ours(*case, threads=1).count())
        verdict(
            f"{case[0]} at {case[1]}, {case[2]}: {one.seconds:.2f} s on one thread; speed-up",
            one.seconds / two.seconds,
            at_least=1.8,
        )


def bench_memory():
    def peak(min_count):
        out = ["--out", scratch("itemsets.parquet"), "--overwrite"]
        return 1024 * peak_memory("itemsets", source("chess"), "--kind", "all", "--min-count", min_count, *out)

    few, many = peak(1500), peak(1000)
    verdict(f"chess to Parquet: {few:.0f} MB for 2 million rows, {many:.0f} MB for 29; ratio", many / few, at_most=1.5)


def mllib(session, name, min_count, timeout):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import functions as sf

    began, alarm = time.perf_counter(), threading.Timer(timeout, session.sparkContext.cancelAllJobs)
    alarm.start()
    try:
        if name == "lake":
            frame = session.read.parquet(str(source(name))).select(sf.array_distinct("items").alias("items"))
        else:
            cells = sf.split(sf.trim("value"), " ").cast("array<int>")
            frame = session.read.text(str(source(name))).select(cells.alias("items"))
        miner = FPGrowth(minSupport=(min_count - 0.5) / frame.count(), numPartitions=8)
        answer = miner.fit(frame).freqItemsets.count()
        return Timing(time.perf_counter() - began, answer)
    except Exception as error:
        if "cancelled" not in str(error):
            raise
        return Timing(timeout, finished=False)
    finally:
        alarm.cancel()


def bench_spark():
    session = spark()
    mllib(session, "chess", 2500, 60)
    for name, min_count, target in (("chess", 1500, 2), ("retail", 10, 10), ("lake", 500, 10)):
        timing = measure(lambda case=(name, min_count): ours(*case, "all", engine="spark").count(), warm=True)
        theirs = mllib(session, name, min_count, patience(timing, target + 1))
        compare(f"{name} at {min_count}, all", timing, {"MLlib": theirs}, target)
