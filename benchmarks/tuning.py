"""Time tuning and a rollback, and count the monitor's alerts on a real feed.

python benchmarks/tuning.py tune PAIRS
python benchmarks/tuning.py alerts CORPUS
python benchmarks/tuning.py undo CORPUS --days 10
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import typer

import dedup
from dedup.review import monitor, tuning

app = typer.Typer(help=__doc__, no_args_is_help=True, add_completion=False)


@app.command()
def tune(pairs: Path) -> None:
    """Each signal's best F1, and the time of the whole command without the semantic signal."""
    found = tuning.tune(pairs, semantic=False)
    for name, signal in found.signals.items():
        print(f"{name}: best F1 {signal.best.f1:.3f} at {signal.best.threshold:g}")
    began = time.perf_counter()
    command = [sys.executable, "-m", "dedup", "tune", str(pairs), "--json", "--no-semantic"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(f"{len(found.pairs):,} pairs in {time.perf_counter() - began:.2f} s")


@app.command()
def alerts(corpus: Path) -> None:
    """Ingest a Parquet file day by day, by its column `date`."""
    days = pl.read_parquet(corpus).sort("date", maintain_order=True).partition_by("date")
    with tempfile.TemporaryDirectory() as folder:
        store = dedup.Store(folder)
        raised = [alert for day in days for alert in store.ingest(day).alerts]
        began = time.perf_counter()
        monitor.watch(store.storage, [days[-1]["date"][0]])
        seconds = time.perf_counter() - began
    for alert in raised:
        print(f"{alert.kind}: {alert.message}")
    spikes = sum(alert.kind == "spike" for alert in raised)
    print(f"{spikes} spike alerts in {len(days)} days; a look at an ordinary day takes {seconds * 1000:.0f} ms")


@app.command()
def undo(corpus: Path, days: int = 10) -> None:
    """Cut a Parquet file into equal days. Ingest the last under a bad setting, and roll it back."""
    frame = pl.read_parquet(corpus)
    history, last = frame.head(-(len(frame) // days)), frame.tail(len(frame) // days)
    with tempfile.TemporaryDirectory() as folder:
        store = dedup.Store(folder, settings={"monitor.enabled": False})
        store.ingest(history, "2026-01-01")
        store.config.set({"verify.guards": False})
        ingest = store.ingest(last, "2026-01-02").seconds
        began = time.perf_counter()
        effect = store.config.rollback().effect
        rollback = time.perf_counter() - began
    print(f"{len(last):,} documents after {len(history):,}: ingest {ingest:.2f} s, rollback {rollback:.2f} s")
    print(f"{rollback / ingest:.2f} times the ingest; {effect.restored:,} restored")


if __name__ == "__main__":
    app()
