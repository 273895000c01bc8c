"""Tables to a file, in the format that its suffix names."""

import codecs
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dedup.disk import is_folder
from dedup.errors import DedupError
from dedup.sources.paths import is_among
from dedup.sources.values import array_of, is_string, jsonable, leaves, text_of
from dedup.store.files import sync

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
CELL_DIGITS = 15
USE_ANOTHER_FORMAT = "Write .parquet, .jsonl or .csv instead."

# What a spreadsheet would run. After +, - or @ that takes a call, a link to another program or a sum,
# so -5, +86 10 1234, @name and "- a point" are left as they are.
FORMULA = r"^\s*(?:=|[+\-@](?:.*[A-Za-z][0-9]*\(|.*\|.*!|[+\-=(]*\$?[A-Z]{0,3}\$?[0-9.]+[+*/^&]))"


def write(tables: Iterable[pa.Table], path: str | Path, inputs: Sequence[Path] = ()) -> int:
    """Write tables of one schema, at least one, and return their row count. The file appears whole or not at all."""
    check_target(path, inputs)
    # Write through a link, as other programs do, rather than replacing it.
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.tmp")
    count = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal count
        for table in tables:
            count += table.num_rows
            yield table

    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            WRITERS[Path(path).suffix.lower()](counted(), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        sync(target.parent)
    except OSError as error:
        raise DedupError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or write elsewhere."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    return count


def check_target(path: str | Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work is done, a path that `write` would refuse."""
    path = Path(path)
    if path.suffix.lower() not in WRITERS:
        raise DedupError(f"{path}: unknown output format. End the name in one of {', '.join(WRITERS)}.")
    folder = path.resolve().parent
    if not is_folder(folder):
        raise DedupError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise DedupError(f"{path}: the folder {path.parent} is not writable. Write elsewhere.")
    if path.exists() and not path.is_file():
        raise DedupError(f"{path} is a folder or a device. Name a file to write.")
    if is_among(path, inputs):
        raise DedupError(f"{path} is one of the inputs, and would be overwritten. Name another file to write.")


def _write_parquet(tables: Iterator[pa.Table], file: BinaryIO) -> None:
    first = next(tables)
    with pq.ParquetWriter(file, first.schema, compression="zstd", compression_level=1) as writer:
        for table in chain([first], tables):
            if table.num_rows:
                writer.write_table(table)


def _write_jsonl(tables: Iterator[pa.Table], file: BinaryIO) -> None:
    for table in tables:
        _frame(table, _for_json).write_ndjson(file)


def _write_delimited(tables: Iterator[pa.Table], file: BinaryIO, separator: str) -> None:
    first = next(tables)
    # Without the mark, Excel reads the file in the machine's old code page.
    file.write(codecs.BOM_UTF8)
    header = pa.Table.from_arrays([array_of([name]) for name in first.column_names], first.column_names)
    for table in chain([header, first], tables):
        frame = _frame(table, _for_cell).with_columns(pl.col(pl.String).str.replace(FORMULA, "'$0"))
        frame.write_csv(file, separator=separator, include_header=False)


def _write_xlsx(tables: Iterator[pa.Table], file: BinaryIO) -> None:
    import xlsxwriter  # Slow to import, and seldom needed.

    first = next(tables)
    names = first.column_names
    if len(names) > SHEET_COLUMNS:
        raise DedupError(f"An Excel sheet holds {SHEET_COLUMNS:,} columns at most. {USE_ANOTHER_FORMAT}")
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        styles: dict[type, Any] = {date: book.add_format({"num_format": "yyyy-mm-dd"})}
        styles[datetime] = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet("documents")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 20)
        try:
            for row, values in enumerate(chain([names], _sheet_rows(chain([first], tables)))):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value, styles, names[column])
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error
        finally:
            sheet.row_data_fh.close()


def _sheet_rows(tables: Iterable[pa.Table]) -> Iterator[tuple[Any, ...]]:
    count = 1
    for table in tables:
        count += table.num_rows
        if count > SHEET_ROWS:
            raise DedupError(f"An Excel sheet holds {SHEET_ROWS - 1:,} rows at most. {USE_ANOTHER_FORMAT}")
        yield from _frame(table, _for_cell).iter_rows()


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[type, Any], name: str) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _fits_a_number_cell(value):
        sheet.write_number(row, column, value)
    elif isinstance(value, date) and value.year > 1900 and getattr(value, "tzinfo", None) is None:
        sheet.write_datetime(row, column, value, styles[type(value)])
    elif text := text_of(value):
        # Excel counts UTF-16 units, so an emoji is two.
        if len(text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
            raise DedupError(
                f"Row {row}, column {name!r} is longer than the {CELL_CHARACTERS:,} characters "
                f"that an Excel cell holds. {USE_ANOTHER_FORMAT}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would paste this into the sheet as its own markup.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)


def _fits_a_number_cell(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= CELL_DIGITS
    return isinstance(value, float) and abs(value) < float("inf")


def _frame(table: pa.Table, convert: Callable[[pa.ChunkedArray], Any]) -> pl.DataFrame:
    return pl.DataFrame(pa.Table.from_arrays([convert(column) for column in table.columns], table.column_names))


def _for_json(column: pa.ChunkedArray) -> Any:
    if all(_is_plain(leaf.type) for leaf in leaves(pa.nulls(0, column.type))) and not pa.types.is_map(column.type):
        return column
    return array_of([jsonable(value) for value in column.to_pylist(maps_as_pydicts="lossy")])


def _for_cell(column: pa.ChunkedArray) -> Any:
    if _is_plain(column.type):
        return column
    return array_of([text_of(value) for value in column.to_pylist(maps_as_pydicts="lossy")])


def _is_plain(kind: pa.DataType) -> bool:
    """Whether Polars writes this flat type well, in JSON and CSV alike."""
    if pa.types.is_timestamp(kind):
        return not (kind.tz or "").startswith(("+", "-"))
    number = pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64()) or pa.types.is_decimal128(kind)
    return number or is_string(kind) or kind in (pa.bool_(), pa.date32(), pa.null())


WRITERS: dict[str, Callable[[Iterator[pa.Table], BinaryIO], None]] = {
    ".parquet": _write_parquet,
    ".jsonl": _write_jsonl,
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_xlsx,
}
