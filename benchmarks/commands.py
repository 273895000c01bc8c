"""Each command as a whole process, on a feed of few duplicates and on one of mostly near copies.

    python benchmarks/commands.py CORPUS.parquet [--rows 1000000]

The first feed grows the corpus by swapping letters. The second repeats it, each time with a word left out.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from grow import swapped
from measure import cost_of


def shortened(texts: list[str], copy: int) -> list[str]:
    """Without one word, or in a text without spaces one character."""
    gaps = (" " if " " in text else "" for text in texts)
    pieces = ((gap, text.split(gap) if gap else list(text)) for gap, text in zip(gaps, texts, strict=True))
    return [gap.join(own[:at] + own[at + 1 :]) for gap, own in pieces for at in [copy * 7 % (len(own) or 1)]]


def feed(corpus: Path, rows: int, edit) -> pl.DataFrame:
    texts = pl.read_parquet(corpus)["text"].fill_null("").to_list()[:rows]
    copies = (pl.Series("text", edit(texts, copy) if copy else texts) for copy in range(-(-rows // len(texts))))
    return pl.concat(copies).head(rows).to_frame().with_row_index("id")


def commands(frame: pl.DataFrame, folder: Path) -> Iterator[tuple[str, list[object]]]:
    parquet, csv, lines, ids = (folder / name for name in ("in.parquet", "in.csv", "in.jsonl", "ids.csv"))
    frame.write_parquet(parquet)
    frame.write_csv(csv)
    frame.write_ndjson(lines)
    frame.select("id").gather_every(100).write_csv(ids)
    store = ["--store", folder / "store"]
    yield "run, Parquet", ["run", parquet, "-o", folder / "out.parquet"]
    yield "run, CSV", ["run", csv, "-o", folder / "out.csv"]
    yield "run, JSON Lines", ["run", lines, "-o", folder / "out.jsonl"]
    yield "ingest", ["ingest", parquet, *store]
    yield "ingest again", ["ingest", parquet, *store]
    yield "stats", ["stats", *store]
    yield "export", ["export", folder / "out.parquet", *store]
    yield "delete 1%", ["delete", "--from", ids, *store]
    yield "verify", ["verify", *store]
    yield "vacuum", ["vacuum", *store]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    for name, edit in ("few duplicates", swapped), ("mostly near copies", shortened):
        frame = feed(options.corpus, options.rows, edit)
        print(f"{name}: {len(frame):,} rows, {frame['text'].str.len_bytes().cast(pl.Int64).sum() / 1e6:,.1f} MB")
        with tempfile.TemporaryDirectory() as folder:
            for title, arguments in commands(frame, Path(folder)):
                cost = cost_of([sys.executable, "-m", "dedup", *arguments], subprocess.DEVNULL)
                print(f"  {title:<16}{cost.seconds:7.2f} s{cost.megabytes:7,.0f} MB")


if __name__ == "__main__":
    main()
