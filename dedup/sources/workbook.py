"""Excel workbooks. A sheet is read whole: the format holds a million rows at most."""

import logging
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl
import pyarrow as pa

from dedup.errors import DedupError
from dedup.sources.bad_rows import BadRows
from dedup.sources.batch import Reading
from dedup.sources.columns import names_text
from dedup.sources.header import HEAD_ROWS, find_header, name_columns, without_margins
from dedup.sources.rows import Rows, numbered
from dedup.sources.values import EXACT_IN_FLOAT


def read(path: Path, reading: Reading, bad: BadRows) -> Iterator[Rows]:
    """Every visible sheet that has a text column, or else the first with any content."""
    try:
        book = fastexcel.read_excel(path.read_bytes())
        headers = {name: header for name in book.sheet_names if (header := _header(book, name, reading))}
        chosen = [name for name, (_, cells) in headers.items() if names_text(cells, reading)]
        chosen = chosen or list(headers)[:1]
        if others := [name for name in headers if name not in chosen]:
            logging.getLogger("dedup").warning(
                "%s: passed over sheets with no text column: %s.", path, ", ".join(others)
            )
        for count, name in enumerate(chosen, 1):
            origin = f"{path}, sheet {name}"
            at, cells = headers[name]
            names = name_columns(f"{origin}, row {at + 1}", cells, reading)
            yield _rows(origin, book, name, at, names)._replace(done=count / len(chosen))
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise DedupError(
            f"{path}: not a readable workbook ({cause}). Save it again as .xlsx, with no password."
        ) from error


def _header(book: fastexcel.ExcelReader, name: str, reading: Reading) -> tuple[int, list[str]] | None:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
    if sheet.visible != "visible" or not sheet.width:
        return None
    head = [[cell or "" for cell in row] for row in sheet.to_polars().rows()]
    at = find_header(head, reading)
    return None if at is None else (at, head[at])


def _rows(origin: str, book: fastexcel.ExcelReader, name: str, header: int, names: list[str]) -> Rows:
    frame = book.load_sheet(name, header_row=None, skip_rows=header + 1, schema_sample_rows=None).to_polars()
    table = pa.Table.from_arrays([_as_shown(column).to_arrow() for column in frame], names)
    rows = Rows(origin, without_margins(table), numbered("row", range(header + 2, header + 2 + len(frame))))
    filled = frame.select(pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars() != "")).to_series()
    return rows.take(filled.arg_true().to_list())


def _as_shown(column: pl.Series) -> pl.Series:
    """Excel stores 7 as a float and a day as a moment."""
    if column.dtype == pl.Float64 and ((column == column.floor()) & (column.abs() < EXACT_IN_FLOAT)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.dt.date()
    return column
