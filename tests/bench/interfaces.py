"""Each question through each interface, on shapes unlike the public data sets, from the input to the written rows."""

import shutil
import subprocess
import sys

import basketry
from tests.bench._shapes import SHAPES, made
from tests.bench.harness import ROOT, Timing, compare, flags, measure, scratch
from tests.bench.itemsets import lcm_on
from tests.clusters import submit
from tests.pipelines import rows_of, write_conf

PATIENCE = 20


def questions(min_count):
    often, sure = {"min_count": min_count}, {"min_count": 2 * min_count, "min_confidence": 0.9}
    return {
        "pairs": ("pairs", often),
        "closed": ("itemsets", often),
        "maximal": ("itemsets", often | {"kind": "maximal"}),
        "generators": ("itemsets", often | {"kind": "generators"}),
        "constrained": ("itemsets", often | {"constraint": "size >= 3"}),
        "dpll": ("itemsets", {"min_count": 4 * min_count, "solver": "dpll"}),
        "top": ("top", {"size": 3}),
        "rules": ("rules", sure),
        "recommend": ("recommend", sure),
        "transversals": ("transversals", {"sample": 10, "method": "local-search"}),
        "profile": ("profile", {}),
        "symmetries": ("symmetries", {}),
    }


def peer(case, text, min_count):
    written = scratch("itemsets.txt")
    if case in ("closed", "maximal"):
        return lcm_on(text, min_count, case, written, timeout=PATIENCE)
    return lcm_on(text, min_count, "all", written, sizes=2, timeout=PATIENCE) if case == "pairs" else None


def by_command(name, folder, options):
    call = [sys.executable, "-m", "basketry", name, folder, *flags(options), "--quiet", "--overwrite"]
    try:
        return measure(lambda: subprocess.run([*call, "--out", scratch("rows.parquet")], timeout=PATIENCE, check=True))
    except subprocess.TimeoutExpired:
        return Timing(PATIENCE, finished=False)


def by_python(name, folder, reading, options):
    result = getattr(basketry.read(folder, **reading), name)(**options)
    result.write(scratch("rows.parquet"), overwrite=True)
    return result.count()


def bench_local():
    for make, write, reading, min_count in SHAPES:
        folder, text = made(make, write)
        for case, (name, options) in questions(min_count).items():
            scratch("rows.parquet").unlink(missing_ok=True)
            try:
                whole = by_command(name, folder, reading | options)
            except subprocess.CalledProcessError:
                print("FAILED", make.__name__, case); continue
            if not whole.finished:
                print(f"{make.__name__}, {case}: over {PATIENCE} s", flush=True)
                continue
            ours = measure(lambda call=(name, folder, reading, options): by_python(*call), warm=make.__name__=="small_shop")
            compare(f"{make.__name__}, {case}, {ours.answer:,} rows", ours, {"LCM": peer(case, text, min_count)}, whole=whole)


def bench_spark_submit():
    """A pipeline of the main questions, on two cores in Spark's local mode."""
    for make, write, reading, min_count in SHAPES:
        asked = questions(min_count)
        sections = dict(asked[case] for case in ("pairs", "closed", "top", "rules", "transversals"))
        shutil.rmtree(gold := scratch("gold_shapes"), ignore_errors=True)
        conf = write_conf(scratch("shapes.toml"), made(make, write)[0], gold, sections, **reading)
        timing = measure(lambda conf=conf: submit("--master", "local[2]", ROOT / "jobs/run.py", conf))
        parts = ", ".join(f"{row['section']} {row['seconds']:.1f}" for row in rows_of(gold / "runs"))
        print(f"{make.__name__}: {timing.seconds:.1f} s ({parts})", flush=True)
