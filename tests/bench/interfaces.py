"""Each question through each interface, on shapes unlike the public data sets, from the input to the written rows."""

import shutil
import subprocess
import sys
from functools import partial

from pyarrow import parquet

import basketry
from basketry.warmup import compile_kernels
from tests.bench import top
from tests.bench._shapes import SHAPES, made
from tests.bench.harness import ROOT, Timing, compare, flags, measure, program, scratch
from tests.bench.itemsets import lcm_on
from tests.support.clusters import submit
from tests.support.pipelines import rows_of, write_conf

PATIENCE = 15
PYFIM_RULES = """
import sys, time, fim
began = time.perf_counter()
rows = [line.split() for line in open(sys.argv[1])]
rules = fim.fpgrowth(rows, target="r", report="ascl", mode="o", supp=-int(sys.argv[2]), conf=90 - 1e-9, zmin=2)
print(time.perf_counter() - began, len(rules))
"""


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
        "rules": ("rules", sure | {"all_rules": True, "max_consequent": 1}),
        "recommend": ("recommend", sure),
        "transversals": ("transversals", {"sample": 10, "method": "local-search"}),
        "profile": ("profile", {}),
        "symmetries": ("symmetries", {}),
    }


def peers(case, text, options):
    """They get the baskets as one prepared file of integers."""
    if case == "top":
        return {"LCM": top.lcm(text, options["size"], PATIENCE)}
    if case == "rules":
        timing = program(sys.executable, "-c", PYFIM_RULES, text, options["min_count"], timeout=PATIENCE)
        if timing.finished:
            seconds, rules = timing.answer.split()
            timing = Timing(float(seconds), int(rules))
        return {"pyfim": timing}
    if case not in ("pairs", "closed", "maximal"):
        return {}
    kind, sizes = ("all", 2) if case == "pairs" else (case, None)
    return {"LCM": lcm_on(text, options["min_count"], kind, scratch("itemsets.txt"), sizes=sizes, timeout=PATIENCE)}


def by_command(name, folder, options):
    call = [sys.executable, "-m", "basketry", name, folder, *flags(options), "--quiet", "--overwrite"]
    run = partial(subprocess.run, [*call, "--out", scratch("rows.parquet")], timeout=PATIENCE, check=True)
    try:
        return measure(run, slow=0.5)
    except subprocess.TimeoutExpired:
        return None


def by_python(name, folder, reading, options):
    """The answer is the number of rows, or for `top` the best count."""
    result = getattr(basketry.read(folder, **reading), name)(**options)
    result.write(scratch("rows.parquet"), overwrite=True)
    return parquet.read_table(scratch("rows.parquet"))["count"][0].as_py() if name == "top" else result.count()


def bench_local():
    compile_kernels()
    for make, write, reading, min_count in SHAPES:
        folder, text = made(make, write)
        for case, (name, options) in questions(min_count).items():
            title = f"{make.__name__}, {case}"
            if whole := by_command(name, folder, reading | options):
                ours = measure(partial(by_python, name, folder, reading, options), slow=2)
                compare(f"{title} ({ours.answer:,})", ours, peers(case, text, options), whole=whole)
            else:
                print(f"{title}: over {PATIENCE} s", flush=True)


def bench_spark_submit():
    """One pipeline for each shape, in Spark's local mode."""
    for make, write, reading, min_count in SHAPES:
        asked = ("pairs", "closed", "top", "rules", "recommend", "transversals", "profile", "symmetries")
        sections = dict(map(questions(min_count).get, asked))
        shutil.rmtree(gold := scratch("gold_shapes"), ignore_errors=True)
        conf = write_conf(scratch("shapes.toml"), made(make, write)[0], gold, sections, **reading)
        timing = measure(partial(submit, "--driver-memory", "4g", ROOT / "jobs/run.py", conf))
        runs = {row["section"]: row for row in rows_of(gold / "runs")}
        parts = ", ".join(f"{name} {runs[name]['seconds']:.1f}" for name in sections)
        print(f"{make.__name__}: {timing.seconds:.1f} s (read {runs['top']['read_seconds']:.1f}, {parts})", flush=True)
