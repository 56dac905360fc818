"""Where the spans of text files are read."""

from collections.abc import Sequence

from basketry.core.io.formats.text import Span
from basketry.core.io.options import Reading
from basketry.core.model.engine import Chunks, Engine


def spread(engine: Engine, spans: Sequence[Span], reading: Reading) -> Chunks[Span]:
    """The spans, dealt to tasks that can read them."""
    spark = spans[0].file.location.spark if spans else None
    if spark is None or engine.name != "spark":
        return engine.spread(spans)
    from basketry.core.io.formats.spark_text import fetched

    return fetched(spark, spans, reading)
