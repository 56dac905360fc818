"""The HTML page. Jinja escapes all that it is given, and the page's policy lets only its own two scripts run."""

import base64
import hashlib
import json
import math
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from basketry.core.io import display
from basketry.report import charts, digests
from basketry.report.stored import StoredRun
from basketry.report.views import Views, group_name

_TEMPLATES = files("basketry.report") / "templates"


def render(run: StoredRun, views: Views) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("basketry.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": display.number,
        "percent": display.percent,
        "counted": lambda count, unit: f"{count:,} {unit.removesuffix('s') if count == 1 else unit}",
        "plain": _plain,
        "figure": _figure_json,
        "settings": _settings,
        "measure": _measure,
        "item_of": digests.item_of,
        "items_of": digests.items_of,
        "group_name": group_name,
    }
    environment.globals |= {"charts": charts, "run": run, "views": views}
    scripts = [get_plotlyjs(), (_TEMPLATES / "page.js").read_text("utf-8")]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    return environment.get_template("page.html").render(scripts=scripts, hashes=hashes, version=version("basketry"))


def _plain(value: Any) -> str:
    return display.printable(display.shortened(str(value), 400))


def _figure_json(figure: go.Figure) -> str:
    """Text that cannot end the script element in which it stands."""
    return str(figure.to_json(engine="json")).replace("<", "\\u003c")


def _settings(given: Mapping[str, Any]) -> str:
    """As a pipeline file would spell them."""
    pairs = ((key, value) for key, value in given.items() if key != "input")
    return ", ".join(_plain(f"{key} = {json.dumps(value, ensure_ascii=False)}") for key, value in pairs)


def _measure(value: float | None, spec: str) -> str:
    return "" if value is None else "∞" if math.isinf(value) else format(value, spec)
