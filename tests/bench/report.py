"""The report of a large run: its size, and how soon a browser opens and searches it."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import basketry
from tests.bench.harness import Unavailable, measure, scratch, verdict
from tests.report.browser import chromium
from tests.support.pipelines import write_conf

PRODUCTS, FAMILY, BASKETS = 50_000, 8, 400_000
SECTIONS = {
    "pairs": {"min_count": 3},
    "related": {"model": "cosine"},
    "itemsets": {"min_count": 5, "max_size": 3},
    "rules": {"min_count": 5, "min_confidence": 0.1, "max_size": 3, "max_consequent": 1},
}
TYPED = """new Promise((done) => {{
    const [box, began] = [document.querySelector('#search'), performance.now()];
    const frame = () => new Promise((shown) => requestAnimationFrame(() => setTimeout(shown)));
    const drawn = frame();
    box.value = {query!r};
    box.dispatchEvent(new Event('input'));
    drawn.then(async () => {{
        const first = performance.now() - began;
        while (document.querySelector('[aria-busy]')) await new Promise((next) => setTimeout(next));
        await frame();
        done([first, performance.now() - began]);
    }});
}})"""
"""Milliseconds from a key to the frame that shows its products, and to the one that has every table's rows too."""


def large_run():
    """A shop whose products come in families, so that nearly every one has rules of its own."""
    if not (gold := scratch("gold_report")).joinpath("runs").exists():
        rng = np.random.default_rng(0)
        words = ["".join(rng.choice(list("abcdeéfghiklmnoprstu"), rng.integers(3, 9))) for _ in range(3000)]
        names = [" ".join(words[k] for k in own) for own in rng.integers(len(words), size=(PRODUCTS, 4))]
        receipts, members = np.nonzero(rng.random((BASKETS, FAMILY)) < 0.5)
        items = rng.integers(PRODUCTS // FAMILY, size=BASKETS)[receipts] * FAMILY + members
        prices = rng.integers(50, 2000, PRODUCTS) / 100
        sales = {"receipt": receipts, "sku": rng.permutation(PRODUCTS)[items], "price": prices[items]}
        parquet.write_table(pa.table(sales), source := scratch("report_sales.parquet"))
        parquet.write_table(
            pa.table({"sku": range(PRODUCTS), "name": names}), labels := scratch("report_names.parquet")
        )
        reading = {"basket": "receipt", "item": "sku", "value": "price", "labels": str(labels)}
        basketry.run(write_conf(scratch("report.toml"), source, gold, SECTIONS, **reading))
    return gold


def bench_large_page():
    if not (program := shutil.which("chromium")):
        raise Unavailable("Chromium is not on PATH")
    gold, file = large_run(), scratch("report.html")
    began = time.perf_counter()
    basketry.report(gold, file, overwrite=True)
    print(f"written in {time.perf_counter() - began:.1f} s")
    verdict("megabytes", file.stat().st_size / 1e6, at_most=25)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chromium(program, Path(folder)) as browser:
        verdict("seconds to open", measure(lambda: browser.open(file)).seconds, at_most=3)
        print(*browser.each("section > .note", "e.textContent"), sep="\n")
        name = browser.each("[data-section=products] bdi")[0]
        queries = [name[:length] for length in range(1, len(name) + 1)]
        queries += [" ".join(reversed(name.split())), "a, e", "a e i", "nothing at all"]
        times, wholly = zip(*(browser.run(TYPED.format(query=query)) for query in queries), strict=True)
        print(f"{len(times)} searches, the median in {statistics.median(times):.0f} ms")
        verdict("milliseconds for the slowest search", max(times), at_most=100)
        print(f"with the rows of every table: median {statistics.median(wholly):.0f} ms, slowest {max(wholly):.0f} ms")
        browser.run(TYPED.format(query=name))
        assert all(name in row["antecedent"] + row["consequent"] for row in browser.rows("[data-section=rules]"))
        browser.search(name)
        began = time.perf_counter()
        browser.press_enter()
        print(f"a product's view in {1000 * (time.perf_counter() - began):.0f} ms")
        print(*browser.each("section > .note", "e.textContent"), sep="\n")
