"""Tables of labelled pairs, as people write them."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dedup.errors import DedupError
from dedup.sources import read_table

DUPLICATE, DIFFERENT, UNSURE = LABELS = ("duplicate", "different", "unsure")
_SPELLINGS = (
    {label: label for label in LABELS}
    | dict.fromkeys(("1", "1.0", "true", "yes"), DUPLICATE)
    | dict.fromkeys(("0", "0.0", "false", "no"), DIFFERENT)
)


def read_pairs(source: Any, columns: Sequence[str]) -> pl.DataFrame:
    """The rows that have a label: id_a, id_b, text_a, text_b, label and weight. `columns` are those it must have."""
    frame = source if isinstance(source, pl.DataFrame) else read_table(source)
    frame = frame.select(**{name.strip().lower(): frame[name] for name in frame.columns})
    if missing := [name for name in (*columns, "label") if name not in frame]:
        raise DedupError(
            f"The pairs have no column {missing[0]} among {', '.join(frame.columns) or 'no columns'}. "
            f"Name the columns {', '.join(columns)} and label."
        )
    own = [name for name in ("id_a", "id_b", "text_a", "text_b", "label", "weight") if name in frame]
    try:
        frame = frame.select(pl.col(own).cast(pl.String))
    except pl.exceptions.PolarsError:
        raise DedupError(f"The columns {', '.join(own)} must hold plain values, not lists or bytes.") from None
    frame = frame.with_columns(
        **{name: pl.lit(None, pl.String) for name in ("id_a", "id_b", "text_a", "text_b", "weight") if name not in own}
    )
    written, weight = pl.col("label").str.strip_chars().str.to_lowercase(), pl.col("weight").str.strip_chars()
    frame = frame.with_row_index("row", 1).filter(written != "")
    number = weight.replace("", None).fill_null("1").cast(pl.Float64, strict=False)
    for name, right, remedy in (
        ("label", written.is_in(list(_SPELLINGS)), "Write duplicate or 1, different or 0, or unsure."),
        ("weight", (number.is_finite() & (number > 0)).fill_null(False), "Write a number above 0, or leave it empty."),
    ):
        if len(wrong := frame.filter(~right)):
            raise DedupError(f"Pair {wrong['row'][0]:,} has the {name} {wrong[name][0]!r}. {remedy}")
    return frame.select("id_a", "id_b", pl.col("text_a", "text_b").fill_null(""), written.replace(_SPELLINGS), number)
