"""Other programs' text formats, which would be misread as baskets."""

import re

from basketry.core.io.listing import File
from basketry.core.model.errors import InputError

_AS_TABLE = "save it as a CSV with a header, and read that with"
_MARKED = {
    r"\A\s*```\w*\s*\n": "a block of Markdown: remove the lines of backticks around it",
    r"(?im)\A(?:\s*%.*\n)*\s*@relation\s": f"Weka's ARFF format: {_AS_TABLE} --one-hot or --categorical",
    r"\A%%MatrixMarket": "the Matrix Market format: load it with scipy.io.mmread, and pass that to basketry.read",
    r"\A(?:\s*c\b.*\n)*\s*p (?:w?cnf|edge|col|tw|ds|td|sp|ocr|cep) \d": "a DIMACS format that holds no baskets",
}
_EACH_LINE = {
    r"(?:(?:\d+ )+-1 )+-2": "SPMF's format for sequences, which holds no baskets",
    r"[+-]?[\d.]+(?: \d+:[\d.eE+-]+)+": "the LIBSVM format: load it as a sparse matrix, and pass that to basketry.read",
}


def refuse_marked(file: File, sample: str) -> None:
    """Refuse a file whose opening names another format."""
    for pattern, name in _MARKED.items():
        if re.match(pattern, sample):
            raise InputError(f"{file.name} is in {name}")


def refuse_by_lines(file: File, lines: list[str]) -> None:
    """Refuse a file whose every line has another format's form."""
    found = [name for form, name in _EACH_LINE.items() if all(re.fullmatch(form, line.strip()) for line in lines)]
    rows = [line.split() for line in lines] if len(lines[0] if lines else "") < 1 << 9 else []
    doubled, lengths = all(row[:1] == row[1:2] for row in rows), set(map(len, rows))
    padded = all(line[:5].isspace() for line in lines)
    if lengths == {3} and (doubled or padded) and len(set(map(tuple, rows))) > len({row[0] for row in rows}):
        found.append(f"IBM Quest's format (customer, basket, item): {_AS_TABLE} --basket and --item")
    for place in range(3) if len(lengths) > 1 and (doubled or (len(rows) > 6 and len(lengths) > 2)) else ():
        if all(row[place : place + 1] == [str(len(row) - place - 1)] for row in rows):
            found.append("a format such as IBM Quest's, whose lines count their items first: remove those columns")
    if found and lines:
        raise InputError(
            f"{file.name} looks to be in {found[0]}. If each line is a basket, add --format dat --separator ' '"
        )
