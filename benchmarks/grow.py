"""Make a large corpus from a small one, for speed and memory runs.

    python benchmarks/grow.py CORPUS.parquet COPIES FOLDER

Each copy after the first has its letters and Han characters swapped in its own way. So it keeps the
corpus's lengths, word frequencies and duplicates, and shares only figures with the other copies.
"""

import string
import sys
from pathlib import Path

import numpy as np
import polars as pl


def swapped(texts: list[str], seed: int) -> list[str]:
    chance, table = np.random.default_rng(seed), np.arange(sys.maxunicode + 1, dtype=np.uint32)
    letters = chance.permutation(len(string.ascii_lowercase))
    table[ord("a") :][:26], table[ord("A") :][:26] = ord("a") + letters, ord("A") + letters
    chance.shuffle(table[0x4E00:0x9FA6])
    whole = table[np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)].tobytes().decode("utf-32-le")
    ends = np.cumsum([len(text) for text in texts]).tolist()
    return [whole[end - len(text) : end] for text, end in zip(texts, ends, strict=True)]


def main(corpus: str, copies: str, folder: str) -> None:
    Path(folder).mkdir(parents=True)
    original = pl.read_parquet(corpus).with_row_index("row")
    texts = original["text"].fill_null("").to_list()
    for copy in range(int(copies)):
        own = original.with_columns(
            id=pl.format("{}-{}", copy, "row"), text=pl.Series(swapped(texts, copy) if copy else texts)
        )
        own.drop("row").write_parquet(Path(folder, f"{copy:05}.parquet"))


if __name__ == "__main__":
    main(*sys.argv[1:])
