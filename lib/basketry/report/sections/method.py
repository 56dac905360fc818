"""How the run was computed: each section's settings and status, and the steps of the threshold loop."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version

from basketry.charts.axes import RUST, TEAL, Scale
from basketry.charts.markup import Content, tag
from basketry.charts.shapes import Point, curve
from basketry.report.columns import Column
from basketry.report.sections.words import counted, settings
from basketry.report.sections.writer import Writer, columns, figure
from basketry.report.sheets import Sheet, listed
from basketry.report.subject import Section

_CHARTED_STEPS = 200
_RUN = {name: Column(name, "text") for name in ("table", "settings", "status")} | {
    "rows": Column("rows", "count"),
    "seconds": Column("seconds", "ratio", "Blank for a table that was kept from an earlier run"),
    "version": Column("version", "count", "Of the table", minor=True),
}
_STEPS = {name: Column(name, "count") for name in ("step", "threshold", "clique")} | {
    "vertices": Column("products", "count"),
    "edges": Column("pairs", "count"),
    "seconds": Column("seconds", "number", minor=True),
}


def computed(writer: Writer) -> Content:
    subject = writer.contents.subject
    run, reading = subject.execution, settings(subject.first.reading)
    rows = [
        {
            "table": section.name,
            "settings": settings(section.settings),
            "status": record.status + (f" by {record.stopped_by}" if record.stopped_by else ""),
            "rows": record.rows,
            "seconds": None if record.reused else record.seconds,
            "version": record.table_version if run else None,
        }
        for section in subject.sections.values()
        if (record := section.record)
    ]
    began = run and f"Run {run.run_id} began at {run.started_at:%Y-%m-%d %H:%M} UTC on the {run.engine} engine. "
    elsewhere = ", ".join(subject.elsewhere)
    note = [
        "The rows are those of all groups. " if writer.contents.groups.by else None,
        began or "The input was mined for this page. To keep the tables, give these settings to a pipeline. ",
        reading and ["The input was read with ", tag("code", reading), ". "],
        elsewhere and f"This date also has {elsewhere}, from a run that read other baskets. ",
        elsewhere and "To draw that run, run its pipeline file again. ",
        f"Drawn by basketry {version('basketry')}.",
    ]
    return writer.table(Sheet("sections", "Sections", "tables", listed(rows), _RUN, page=len(rows)), note)


def loops(writer: Writer) -> Iterator[tuple[str, str, Content]]:
    for section in writer.contents.subject.sections.values():
        if section.question == "top" and section.record.details.get("trace"):
            name = section.name.partition("_")[2]
            yield f"loop{name and '_'}{name}", f"The threshold loop{name and ': '}{name}", _loop(writer, section)


def _loop(writer: Writer, section: Section) -> Content:
    details, grouped = section.record.details, bool(section.by)
    steps = [{"step": number} | step for number, step in enumerate(details["trace"], 1)]
    if "beaten" not in details:
        proof = "No proof followed."
    elif details["beaten"]:
        proof = f"The exact search then found a better set than its candidate{' in at least one group' * grouped}."
    else:
        proof = "" if section.record.stopped_by else "The exact search then found no better set than its candidate."
    lead = [
        f"The loop keeps the pairs that reach a threshold, asks a sampler ({details['sampler']}) for a clique ",
        f"among them, and moves the threshold up if it gets one. It took {counted(len(steps), 'steps')} and ",
        f"{counted(details['submissions'], 'submissions')}{' for all groups, one after another' * grouped}. ",
        "It reached the cap on submissions. " if details["capped"] else None,
        proof,
    ]
    needed = section.settings["size"] - len(set(map(str, section.settings.get("require", ()))))
    points = [
        Point(
            step["step"], step["threshold"], f"clique of {step['clique']}", TEAL if step["clique"] >= needed else RUST
        )
        for step in steps[:_CHARTED_STEPS]
    ]
    across = Scale.linear("step", 0, len(points), whole=True)
    up = Scale.linear("threshold", 0, max(point.y for point in points), whole=True)
    chart = curve("Threshold by step", points, across, up, {f"a clique of {needed}": TEAL, "none": RUST})
    names = ("step", "threshold", "vertices", "edges", "clique", "seconds")
    rows = listed([{name: step[name] for name in names} for step in steps])
    table = writer.table(Sheet(f"{section.name}-loop", "Steps", "steps", rows, _STEPS, page=5))
    some = f"The first {len(points)} steps." if len(points) < len(steps) else None
    return [tag("p", lead, class_="lead"), columns(figure(chart, some), table)]
