"""A workbook's sheet, handed to the CSV reader so that both are understood alike."""

import io

import pyarrow as pa
from pyarrow import csv

from basketry.core.io.listing import File
from basketry.core.model.errors import InputError, first_line, needs_extra


def as_csv(file: File, content: bytes, sheet: str | None) -> bytes:
    with needs_extra("excel", "reading a workbook"):
        import fastexcel

    try:
        workbook = fastexcel.read_excel(content)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise InputError(f"{file.name} has no sheet {sheet!r}: its sheets are {', '.join(workbook.sheet_names)}")
        loaded = [
            workbook.load_sheet(name, header_row=None, dtypes="string")
            for name in workbook.sheet_names
            if sheet in (None, name)
        ]
    except fastexcel.FastExcelError as error:
        raise InputError(f"cannot read {file.name}: {first_line(error)}") from error
    filled = [one for one in loaded if one.height]
    if len(filled) > 1:
        raise InputError(f"{file.name} has the sheets {', '.join(one.name for one in filled)}: choose one with --sheet")
    text = io.BytesIO()
    for one in filled:
        csv.write_csv(pa.table(one.to_arrow()), text, csv.WriteOptions(include_header=False))
    return text.getvalue()
