"""How a store behaves as it grows: the ingest rate, memory, size, one more day, a check and a rollback.

    python benchmarks/growth.py FOLDER

Measures a store of a tenth of the folder's Parquet files, then one of them all. The last file is the extra day.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from grow import swapped
from measure import cost_of, size_of
from peers import HASHES, shingles

import dedup


def microseconds(call: Callable[[str], object], texts: list[str]) -> str:
    seconds = []
    for text in texts[:50] + texts:
        began = time.perf_counter()
        call(text)
        seconds.append(time.perf_counter() - began)
    return f"mean {np.mean(seconds[50:]) * 1e6:.0f} µs, p99 {np.percentile(seconds[50:], 99) * 1e6:.0f} µs"


def time_checks(store: dedup.Store, stored: list[str]) -> None:
    from datasketch import MinHash, MinHashLSH

    def sketch_and_query(text: str) -> None:
        sketch = MinHash(HASHES)
        sketch.update_batch([shingle.encode() for shingle in shingles(text)])
        index.query(sketch)

    index = MinHashLSH(0.8, HASHES)
    kinds = {"new": swapped(stored, 10**6), "exact copy": stored, "near copy": [f"{text} 1" for text in stored]}
    for kind, texts in kinds.items():
        print(f"  check, {kind}: {microseconds(store.check, texts)}")
    print(f"  datasketch on an empty index: {microseconds(sketch_and_query, stored)}")


def measure(files: list[Path], day: pl.DataFrame, folder: Path) -> None:
    cost = cost_of([sys.executable, "-m", "dedup", "ingest", "--store", folder, *files])
    store = dedup.Store(folder)
    count, size = (store.stats()[name] for name in ("documents", "bytes"))
    print(f"{count:,} documents: {cost.seconds:.1f} s, {size / 1e6 / cost.seconds:.1f} MB/s, {cost.megabytes:.0f} MB")
    print(f"  bytes each: index {size_of(folder / 'index') / count:.0f}, store {size_of(folder) / count:.0f}")
    time_checks(store, pl.read_parquet(files[0])["text"].sample(2000, seed=1, with_replacement=True).to_list())
    thirds = day.iter_slices(len(day) // 3 + 1)
    for n, third in enumerate(thirds):
        if n == 2:
            store.config.set({"verify.min_coverage": 0.91})
        print(
            f"  one more day of {len(third):,}: {dedup.Store(folder).ingest(third, f'2030-01-0{n + 1}').seconds:.2f} s"
        )
    began = time.perf_counter()
    dedup.Store(folder).config.rollback()
    print(f"  undoing the last: {time.perf_counter() - began:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    *files, last = sorted(parser.parse_args().folder.glob("*.parquet"))
    for some in files[: len(files) // 10], files:
        with tempfile.TemporaryDirectory() as folder:
            measure(some, pl.read_parquet(last), Path(folder))


if __name__ == "__main__":
    main()
