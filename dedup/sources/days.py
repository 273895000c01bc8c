"""Dates in their usual spellings. A moment counts for the day that it names, in its own time zone."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dedup.errors import DedupError
from dedup.sources.values import array_of, as_text

NO_DATE = {"", "-", "--", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "\\n", "无", "0000-00-00"}
MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: at for at, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
EXCEL_EPOCH = date(1899, 12, 30)

# Without the time of day a column has few distinct values, so Python reads each just once.
CLOCK = (
    r"(?i)(?:(?:T|,?\s+(?:at\s+)?|(日)\s*)(?:[上下中]午|晚上|凌晨)?\s*\d{1,2}(?:[:：]\d\d(?:[:：]\d\d(?:[.,]\d+)?)?|[时点].*)"
    r"|T\d{4,6}(?:\.\d+)?)(?:[\s\x{202f}]*[ap]\.?m\.?)?(?:\s*(?:z|utc|gmt|[a-z]{1,3}t)\b)?(?:\s*[+-]\d\d?(?::?\d\d)?\b)?"
)
ISO_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:"
NOISE = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(星期|周)[一二三四五六日天]|(?<=\d)(st|nd|rd|th)\b|\bof\b")
# Seconds, milliseconds, microseconds and nanoseconds since 1970: the range of each, and its count in a day.
EPOCHS = ((1e8, 1e10, 86_400), (3e11, 1e13, 86_400e3), (1e14, 1e16, 86_400e6), (1e17, 1e19, 86_400e9))


class AmbiguousDate(ValueError):
    """The day and the month could be either way round."""


def parse_day(value: str | date) -> date:
    """The day that a user named, such as a partition."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        day = _day_of(_without_clock(array_of([str(value)]))[0].as_py())
    except AmbiguousDate:
        raise DedupError(f"{value!r} is ambiguous. Write the day as YYYY-MM-DD, such as 2027-01-05.") from None
    except ValueError:
        day = None
    if day is None:
        raise DedupError(f"{value!r} is not a day. Write it as YYYY-MM-DD, such as 2027-01-05.")
    return day


def parse_days(column: pa.Array, date_format: str | None) -> tuple[pa.Array, dict[int, ValueError]]:
    """A day or null for each row, and the error of each row that cannot be read."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(pa.date32(), safe=False), {}
    if pa.types.is_floating(column.type):
        column = pl.Series(column).floor().cast(pl.Int64, strict=False).to_arrow()
    text = pc.utf8_trim_whitespace(as_text(column))
    spellings = _spellings(text, date_format)
    days: list[date | None] = []
    errors: dict[int, ValueError] = {}
    for code, spelling in enumerate(spellings.dictionary.to_pylist()):
        try:
            if date_format and not re.fullmatch(r"\d{4}-\d\d-\d\d", spelling) and spelling.lower() not in NO_DATE:
                raise ValueError(spelling)
            days.append(_day_of(spelling))
        except ValueError as error:
            days.append(None)
            errors[code] = error
    codes = spellings.indices.to_pylist() if errors else []
    failed = {row: errors[code] for row, code in enumerate(codes) if code in errors}
    return array_of(days).cast(pa.date32()).take(spellings.indices), failed


def _spellings(text: pa.Array, date_format: str | None) -> pa.DictionaryArray:
    if date_format:
        return _by_format(text, date_format).dictionary_encode()
    # Most moments are ISO ones, and cutting them short spares the slow pattern.
    values = pl.Series(text)
    cut = pl.when(values.str.contains(ISO_MOMENT)).then(values.str.head(10)).otherwise(values)
    distinct = pl.select(cut).to_series().to_arrow().dictionary_encode()
    return _without_clock(_epochs_spelled(distinct.dictionary)).dictionary_encode().take(distinct.indices)


def _without_clock(text: pa.Array) -> pa.Array:
    return pl.Series(text).str.replace(CLOCK, "$1").to_arrow()


def _by_format(text: pa.Array, date_format: str) -> pa.Array:
    """ISO days where the format fits, with or without the time of day; elsewhere the text without that time."""
    short = pl.Series(_without_clock(text))
    try:
        days = [form.str.to_date(date_format, strict=False) for form in (pl.Series(text), short)]
    except pl.exceptions.PolarsError as error:
        raise DedupError(
            f"Cannot use the date format {date_format!r}. Give --date-format one like %d/%m/%Y."
        ) from error
    return pl.select(pl.coalesce(*(day.cast(pl.String) for day in days), short)).to_series().to_arrow()


def _epochs_spelled(text: pa.Array) -> pa.Array:
    values = pl.Series(text)
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() == len(numbers):
        return text
    days = [pl.when(numbers.is_between(low, high)).then(numbers // per_day) for low, high, per_day in EPOCHS]
    spelled = pl.coalesce(days).cast(pl.Int32, strict=False).cast(pl.Date).cast(pl.String)
    return pl.select(spelled.fill_null(values)).to_series().to_arrow()


@lru_cache(maxsize=4096)
def _day_of(spelling: str) -> date | None:
    text = unicodedata.normalize("NFKC", spelling).strip().lower()
    if text in NO_DATE:
        return None
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        return EXCEL_EPOCH + timedelta(int(text[:5]))
    if compact := re.fullmatch(r"([12]\d{3})(\d\d)(\d\d)(?:\d{4}|\d{6})?", text):
        return date(*map(int, compact.groups()))
    parts = re.findall(r"[^\s,./\-()年月日号]+", NOISE.sub(" ", text))
    numbers = [part for part in parts if part.isdecimal() and len(part) <= 4]
    months = [MONTHS[part] for part in parts if part in MONTHS]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError(spelling)
    if months:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return date(_full_year(year), months[0], int(day))
    if len(numbers[0]) == 4 or "年" in text:
        return date(_full_year(numbers[0]), int(numbers[1]), int(numbers[2]))
    first, second = int(numbers[0]), int(numbers[1])
    if len(numbers[2]) != 4 or (first != second and max(first, second) <= 12):
        raise AmbiguousDate(spelling)
    return date(_full_year(numbers[2]), min(first, second), max(first, second))


def _full_year(digits: str) -> int:
    if len(digits) == 2:
        return datetime.strptime(digits, "%y").year
    if int(digits) < 1000:
        raise ValueError(digits)
    return int(digits)
