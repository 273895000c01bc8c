"""A fingerprint-only store of generated fingerprints: its size, memory, latency and batch rate.

    python benchmarks/fingerprints.py STORE --entries 100000000

The store is built first if it has fewer entries. Linux only.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from measure import private_megabytes, size_of

import dedup
from dedup.arrays import to_arrow
from dedup.store.arrivals import identified
from dedup.store.plan import Events
from dedup.store.record import OWN, PUT, blank
from dedup.text.texts import Texts
from dedup.textless import WORDS

BATCH, COMMIT = 1_000_000, 10_000_000


def generated(first: int, count: int) -> dict[str, np.ndarray]:
    words = np.random.default_rng(first).integers(0, 2**64, (count, 3), np.uint64)
    return {"exact": words[:, :2].copy(), "simhash": words[:, 2:].copy(), WORDS: np.full((count, 1), 100, np.uint64)}


def build(store: dedup.Store, entries: int) -> None:
    """Through the real judging and commit. Only the reading and hashing of texts is left out."""
    while (done := store.storage.snapshot().log.next - 1) < entries:
        with store.storage.drafting() as draft:
            for first in range(done, min(done + COMMIT, entries), BATCH):
                count = min(BATCH, entries - first)
                ids = to_arrow(np.arange(first, first + count)).cast(pa.large_string())
                records = identified(Texts.of(ids))
                records["event"], records["origin"], records["fields"] = PUT, OWN, OWN
                fingerprints = draft.state.engine.from_summary(generated(first, count))
                draft.apply(Events(records, blank(count), ids, Texts.empty(count), pa.table({}), fingerprints))
            store.storage.commit(draft, "ingest")


def latencies(store: dedup.Store, count: int, seed: int) -> str:
    seconds = []
    for words in np.random.default_rng(seed).integers(0, 10**6, (count, 100)):
        text, began = " ".join(map(str, words)), time.perf_counter()
        store.check(text)
        seconds.append(time.perf_counter() - began)
    return "p50 {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(seconds, [50, 99]) * 1000)


def evict(folder: Path) -> None:
    for path in folder.glob("*/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(store: dedup.Store) -> None:
    evict(store.path)
    store.check("This first call loads the kernels. " * 30)
    print(f"cold check: {latencies(store, 100, 0)}")
    for path in store.path.glob("index/*"):
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)

    state, count = store.storage.snapshot(), 65_536
    entries = state.log.next - 1
    stored = generated(0, min(BATCH, entries))["simhash"]
    state.make_room(count)

    def look_up(turn: int) -> float:
        # One in ten is a stored fingerprint with two bits changed.
        asked = generated(entries + turn, count)
        asked["simhash"][::10] = stored[:count:10] ^ np.uint64(1 << 40 | 1)
        found = state.engine.judge(entries + 1, Texts.empty(count), state.engine.from_summary(asked), state)
        return (found.match[::10] > 0).mean()

    look_up(0)
    for threads in 1, 2:
        with ThreadPoolExecutor(threads) as pool:
            began, found = time.perf_counter(), min(pool.map(look_up, range(4 * threads, 4 * threads + 4)))
        rate = 4 * count / (time.perf_counter() - began)
        print(f"batches, {threads} at a time: {rate:,.0f} look-ups a second; found {found:.1%} of the planted")
    print(f"warm check: {latencies(store, 5000, 1)}")
    index, whole = size_of(store.path / "index") / entries, size_of(store.path) / entries
    print(f"{entries:,} entries: index {index:.1f} bytes each, whole store {whole:.1f}")
    print(f"private memory: {private_megabytes(os.getpid()):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--entries", type=int, default=0)
    options = parser.parse_args()
    store = dedup.Store(options.store, settings={"store.texts": False})
    if options.entries:
        build(store, options.entries)
        os.execv(sys.executable, [sys.executable, __file__, options.store])  # so that building holds no memory
    measure(store)


if __name__ == "__main__":
    main()
