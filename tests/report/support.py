"""Pipeline runs to draw, and what their pages hold."""

import base64
import html
import json
import math
import re
import zlib

import numpy as np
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
    """The words of every group's overview, without its tables."""
    body = re.sub(
        r"<(script|style|svg).*?</\1>|</?(a|bdi|strong|code)\b[^>]*>", "", page.read_text("utf-8"), flags=re.S
    )
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def tips_of(page, title):
    """The tips of the marks of the first chart with this title."""
    chart = re.search(f'aria-label="{title}".*?</svg>', page.read_text("utf-8"))[0]
    return list(map(html.unescape, re.findall("<title>(.*?)</title>", chart)))


class Data:
    """What a page holds for its script, read here without the script."""

    def __init__(self, page):
        blocks = re.findall('<script type="text/plain".*?>(.*?)</script>', page.read_text("utf-8"))
        manifest, self._planes = (zlib.decompress(base64.b64decode(block)) for block in blocks)
        manifest = json.loads(manifest)
        self.codes, self.views, self.tables = manifest["codes"], manifest["views"], manifest["tables"]

    def table(self, name, view=0):
        return [table for table in self.tables if table["name"] == name][view]

    def rows(self, name, view=0):
        """Products are lists of codes."""
        columns = {column["name"]: self._cells(column) for column in self.table(name, view)["columns"]}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def array(self, place):
        planes = np.frombuffer(self._planes, np.uint8, place["width"] * place["numbers"], place["at"])
        kind = "<u4" if place["width"] == 4 else "<f8"
        return planes.reshape(place["width"], -1).T.copy().view(kind).ravel().tolist()

    def _cells(self, column):
        if isinstance(column["values"], list):
            return column["values"]
        values = self.array(column["values"])
        if "lengths" not in column:
            return [None if math.isnan(value) else value for value in values]
        codes = (self.codes[product] for product in values)
        return [[next(codes) for _ in range(length)] for length in self.array(column["lengths"])]
