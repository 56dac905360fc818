"""Pipeline runs to draw, and their pages as text."""

import html
import json
import re

import pyarrow as pa
from pyarrow import parquet

from tests.support.pipelines import write_conf

SECTIONS = {
    "profile": {},
    "pairs": {"min_count": 2},
    "top": {"size": 2, "k": 3, "sampler": "anneal"},
    "itemsets": {"min_count": 2},
    "rules": {"min_count": 2, "min_confidence": 0.1, "all_rules": True},
    "transversals": {"sample": 3, "method": "local-search"},
}
PAIRS = {"pairs": {"min_count": 1}}


def run_pipeline(cli, folder, baskets, sections=SECTIONS, day="2026-01-01", columns=None, code=0, **reading):
    parquet.write_table(pa.table({"items": baskets, **(columns or {})}), folder / "lake.parquet")
    conf = write_conf(folder / "conf.toml", folder / "lake.parquet", folder / "gold", sections, **reading)
    outcome = cli("run", conf, "--date", day)
    assert outcome.code == code, outcome.err
    return folder / "gold"


def draw(cli, gold, *options):
    outcome = cli("report", gold, "--out", gold.parent / "report.html", "--overwrite", *options)
    assert outcome.code == 0, outcome.err
    return gold.parent / "report.html"


def text_of(page):
    body = re.sub(r"<(script|style).*?</\1>", "", page.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def figures_of(page, kind):
    found = re.findall(f'data-chart="{kind}".*?json">(.*?)</script>', page.read_text("utf-8"), flags=re.S)
    return list(map(json.loads, found))
