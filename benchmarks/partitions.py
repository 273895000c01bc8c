"""Look-ups in a store that took a corpus one day a commit, beside one that took it whole.

python benchmarks/partitions.py DATED_CORPUS.parquet
"""

import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from grow import swapped
from growth import microseconds

import dedup


def main(corpus: str) -> None:
    frame = pl.read_parquet(corpus).sort("date", maintain_order=True)
    stored = frame["text"].sample(3000, seed=1, with_replacement=True).to_list()
    kinds = {"new": swapped(stored, 1), "near copy": [f"{text} 1" for text in stored]}
    with tempfile.TemporaryDirectory() as folder:
        stores = {name: dedup.Store(Path(folder, name)) for name in ("whole", "daily")}
        for name, parts in {"whole": [frame], "daily": frame.partition_by("date", maintain_order=True)}.items():
            began = time.perf_counter()
            for part in parts:
                stores[name].ingest(part)
            print(f"{name}: {len(parts):,} commits in {time.perf_counter() - began:.1f} s")
        # In turns, so that a machine whose speed drifts treats both alike.
        for kind, texts in [*kinds.items()] * 3:
            for name, store in stores.items():
                print(f"  check, {kind}, {name}: {microseconds(store.check, texts)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
