"""`dedup ingest` beside its peers, each as a whole process, from Parquet files with a `text` column to verdicts.

    python benchmarks/speed.py FOLDER_OR_FILE [--peers rensa gaoya ...]

Only ours stores anything. The peers need `pip install ".[benchmarks]"`.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import cost_of
from peers import PEERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    files = sorted(options.corpus.glob("*.parquet")) or [options.corpus]
    sizes = pl.scan_parquet(files).select(pl.col("text").str.len_bytes().cast(pl.Int64)).collect()["text"]
    print(f"{options.corpus.name}: {len(sizes):,} documents, {sizes.sum() / 1e6:,.0f} MB of text")

    with tempfile.TemporaryDirectory() as folder:
        ingest = [sys.executable, "-m", "dedup", "ingest", "--store"]
        cost_of([*ingest, Path(folder, "compiled"), files[0]])
        os.sync()
        costs = {"dedup ingest": cost_of([*ingest, Path(folder, "store"), *files])}
    for peer in options.peers:
        costs[peer] = cost_of([sys.executable, Path(__file__).with_name("peers.py"), peer, *files])
    for name, cost in costs.items():
        ratio = cost.seconds / costs["dedup ingest"].seconds
        print(f"{name:<14}{cost.seconds:8.1f} s{ratio:7.1f}×{cost.megabytes:8,.0f} MB")


if __name__ == "__main__":
    main()
