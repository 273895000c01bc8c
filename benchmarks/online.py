"""Time `unique` on 50 passages and, given a store, `POST /check` and `POST /documents` on loopback.

python benchmarks/online.py CORPUS [--store DIR]

The service runs on a copy of the store, made in the temporary folder. Its articles are the corpus's with their
letters swapped, so that each pass over the corpus is new to the store and keeps the corpus's own duplicates.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from grow import swapped

import dedup
from dedup import sources

PASSAGE_BYTES = 1000


def report(name: str, calls: Iterable[Callable[[], object]]) -> None:
    times = []
    for call in calls:
        began = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:<48} p50 {np.median(times):6.2f} ms   p99 {np.percentile(times, 99):6.2f} ms   n {len(times):,}")


def time_unique(texts: list[str]) -> None:
    """Of each 50 passages, 35 are drawn from the corpus, 5 are copies, 5 are edited copies, and 5 mean the same."""
    rng, noise = random.Random(1), np.random.default_rng(1)
    passages = [text.encode()[:PASSAGE_BYTES].decode(errors="ignore") for text in texts]
    drawn = [rng.sample(passages, 40) for _ in range(100)]
    results = [[*hits, *hits[:5], *(f"Source: {hit}" for hit in hits[5:10])] for hits in drawn]
    print(f"A passage has {np.mean([len(hit.encode()) for hits in results for hit in hits]):.0f} bytes on average.")
    cases: dict[str, Any] = {"wording alone": None}
    for width in 384, 1536:
        vectors = noise.standard_normal((50, width), np.float32)
        vectors[35:40], vectors[40:] = vectors[10:15], vectors[:10]
        cases |= {f"array of {width}": vectors, f"lists of {width}": vectors.tolist()}
    for name, embeddings in cases.items():
        dedup.unique(results[0], embeddings=embeddings)
        for k in 5, None:
            calls = (partial(dedup.unique, hits, k, embeddings=embeddings) for hits in results * 5)
            report(f"unique, k={k}, {name}", calls)


@contextmanager
def serving(store: Path) -> Iterator[Callable[[str, bytes], bytes]]:
    """A function that posts a body, over one connection for each thread."""
    command = [sys.executable, "-m", "dedup", "serve", "--store", str(store), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"DEDUP_TOKEN": ""}) as process:
        assert process.stderr
        address = next(found[0] for line in process.stderr if (found := re.search(r"127.0.0.1:\d+", line)))
        connections: dict[int, http.client.HTTPConnection] = {}

        def post(route: str, body: bytes) -> bytes:
            connection = connections.setdefault(threading.get_ident(), http.client.HTTPConnection(address))
            connection.request("POST", route, body, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            content = answer.read()
            assert answer.status == 200, content
            return content

        try:
            yield post
        finally:
            process.terminate()


def time_service(texts: list[str], store: Path, options: argparse.Namespace) -> None:
    def encoded(**body: Any) -> bytes:
        return json.dumps(body, ensure_ascii=False).encode()

    rng = random.Random(2)
    fresh = (text for seed in itertools.count(10**6) for text in swapped(texts, seed))
    documents = ({"id": f"online-{n}", "text": text} for n, text in enumerate(fresh))
    count = max(2, options.documents // options.batch)
    bodies = [encoded(documents=list(itertools.islice(documents, options.batch))) for _ in range(count)]
    kinds = {
        "the corpus's texts": rng.choices(texts, k=options.checks),
        "edited texts": [f"Source: {text}" for text in rng.choices(texts, k=options.checks)],
        "new texts": [text[::-1] for text in rng.choices(texts, k=options.checks)],
    }
    with serving(store) as post, ThreadPoolExecutor(options.clients) as clients:
        checks = {name: [partial(post, "/check", encoded(text=text)) for text in own] for name, own in kinds.items()}
        for name, calls in checks.items():
            report(f"POST /check, {name}", calls)

        half, began = count // 2, time.perf_counter()
        answers = list(clients.map(partial(post, "/documents"), bodies[:half]))
        seconds, stored = time.perf_counter() - began, [json.loads(answer) for answer in answers]
        kept = np.mean([each["status"] == "kept" for answer in stored for each in answer["documents"]])
        print(
            f"POST /documents: {half * options.batch / seconds:,.0f} a second for {seconds:.1f} s, from "
            f"{options.clients} clients, {options.batch} a request, {len(bodies[0]) // options.batch} bytes each, "
            f"{len({answer['change'] for answer in stored})} commits, {kept:.0%} kept"
        )
        writes = [clients.submit(post, "/documents", body) for body in bodies[half:]]
        meanwhile = itertools.takewhile(lambda _: not writes[-1].done(), itertools.cycle(checks["edited texts"]))
        with ThreadPoolExecutor(1) as checker:  # on a new connection, since the server has closed the idle one
            checker.submit(report, "POST /check, edited texts, beside those writes", meanwhile).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--checks", type=int, default=3000, help="of each kind")
    parser.add_argument("--documents", type=int, default=200_000, help="half alone, and half beside checks")
    parser.add_argument("--batch", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=4)
    options = parser.parse_args()
    rows = (text for batch in sources.read(options.corpus) for text in batch.texts.to_pylist() if text)
    texts = list(itertools.islice(rows, 50_000))
    time_unique(texts)
    if options.store:
        store = dedup.Store(options.store, create=False)
        print(f"The store has {store.stats()['documents']:,} documents.")
        with tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder:
            store.backup(Path(folder, "store"))
            time_service(texts, Path(folder, "store"), options)


if __name__ == "__main__":
    main()
