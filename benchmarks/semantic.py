"""Measure the semantic layer.

python benchmarks/semantic.py quality PAIRS.parquet    links and drops against the labels text_a, text_b, label
python benchmarks/semantic.py index                    approximate against exact search
python benchmarks/semantic.py nights                   a first night, one with nothing new, and one with 1% new
python benchmarks/semantic.py semhash CORPUS.parquet   time beside semhash, with the same model
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
import typer
from sklearn.metrics import precision_recall_curve

import dedup
from dedup.config import Config
from dedup.parallel import no_progress
from dedup.semantic import embedder
from dedup.semantic.index import Approximate, Exact
from dedup.semantic.matching import Match, matches
from dedup.semantic.space import Space

DEFAULTS = Config().semantic
app = typer.Typer(help=__doc__, add_completion=False)


@contextmanager
def new_store(settings: dict[str, Any]) -> Iterator[dedup.Store]:
    with tempfile.TemporaryDirectory() as folder:
        yield dedup.Store(folder, settings={"monitor.enabled": False} | settings)


@app.command()
def quality(
    pairs: Path,
    rows: int | None = None,
    vectors: Annotated[Path | None, typer.Option(help="A Parquet file that keeps the vectors between runs.")] = None,
) -> None:
    """All the texts go into one store, so each pair's texts compete with every other for a link."""
    labelled = pl.read_parquet(pairs)[:rows]
    if vectors and vectors.exists():
        documents = pl.read_parquet(vectors)
    else:
        texts = pl.concat([labelled["text_a"], labelled["text_b"]]).unique(maintain_order=True)
        documents = pl.DataFrame({"text": texts, "vector": embedder.embed(texts.to_list(), DEFAULTS.model)})
        if vectors:
            documents.write_parquet(vectors)
    place = {text: n for n, text in enumerate(documents["text"])}
    a, b = (np.array([place[text] for text in labelled[side]]) for side in ("text_a", "text_b"))
    truth, table = labelled["label"].to_numpy() > 0, documents["vector"].to_numpy()

    def report(name: str, said: np.ndarray) -> None:
        right = (said & truth).sum()
        print(f"{name:32} precision {right / max(1, said.sum()):.3f}  recall {right / truth.sum():.3f}  ({said.sum()})")

    cosines = np.einsum("ij,ij->i", table[a], table[b])
    for threshold in DEFAULTS.threshold, DEFAULTS.drop_threshold:
        report(f"plain cosine {threshold}", cosines >= threshold)
    precision, recall, thresholds = precision_recall_curve(truth, cosines)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
    print(f"best F1 {f1.max():.3f} at cosine {thresholds[f1.argmax()]:.3f}")

    with new_store({"semantic.column": "vector"}) as store:
        store.ingest(documents.with_row_index("id"))
        for name in "lexical", "link", "drop":
            if name != "lexical":
                store.config.set({"semantic.action": name})
                store.semantic()
            found = store.documents()
            keeper = found["duplicate_of"].fill_null(found["id"]).cast(int).to_numpy()
            link = found["related_to"].cast(int).fill_null(-1).to_numpy()
            same = keeper[a] == keeper[b]
            if name != "drop":
                report(
                    f"{name}: dropped or linked", same | (link[keeper[a]] == keeper[b]) | (link[keeper[b]] == keeper[a])
                )
            if name != "link":
                report(f"{name}: dropped", same)


def planted(count: int, dimensions: int) -> np.ndarray:
    """Random vectors, which are the hardest to index. Each of the last tenth is at 0.9 to 0.95 from an earlier one."""
    random, copies = np.random.default_rng(0), count // 10
    vectors = embedder.unit(random.standard_normal((count, dimensions), np.float32))
    sources, noise = vectors[random.integers(count - copies, size=copies)], vectors[-copies:]
    noise = embedder.unit(noise - sources * np.einsum("ij,ij->i", noise, sources)[:, None])
    cosines = random.uniform(0.9, 0.95, (copies, 1))
    vectors[-copies:] = cosines * sources + np.sqrt(1 - cosines**2) * noise
    return vectors


@app.command()
def index(
    count: int = 200_000,
    dimensions: int = 384,
    queries: int = 5000,
    vectors: Annotated[list[Path] | None, typer.Option(help="Real vectors, as `quality` keeps them.")] = None,
) -> None:
    """The share of exact search's matches that the approximate index finds, for the last documents."""
    table, random = planted(count, dimensions), np.random.default_rng(1)
    if vectors:
        real = random.permutation(np.concatenate([pl.read_parquet(path)["vector"].to_numpy() for path in vectors]))
        # Too few real ones are made up with blends of three, which crowd the same parts of the space.
        blends = sum(real[random.integers(len(real), size=max(0, count - len(real)))] for _ in range(3))
        table = np.concatenate([embedder.unit(blends), real[:count]])
    keys, found = np.arange(1, count + 1, dtype=np.uint32), []

    def nearest(place: int, candidates: np.ndarray, scores: np.ndarray) -> Match:
        return Match(candidates[0], scores[0], drop=False)

    with new_store({}) as store:
        space = Space(store.storage, "benchmark")
        space.add(keys, table)
        for name, build in ("exact", lambda: Exact(space)), ("approximate", lambda: Approximate(space, keys)):
            began, built, ready = time.perf_counter(), build(), time.perf_counter()
            asked = keys > count - queries
            found.append(dict(matches(space, built, keys, asked, DEFAULTS.threshold, nearest, no_progress)))
            seconds = f"built in {ready - began:.1f} s, searched in {time.perf_counter() - ready:.1f} s"
            print(f"{name}: {len(found[-1]):,} matches for {queries:,} queries, {seconds}")
        size = (space.folder / "index.arrays").stat().st_size
    same = sum(place in found[1] and found[1][place].score == match.score for place, match in found[0].items())
    print(f"found {same / len(found[0]):.2%} of the exact matches, with {size / count:.0f} bytes of index a vector")


@app.command()
def nights(count: int = 200_000, dimensions: int = 384) -> None:
    """With given vectors, so that the times are those of everything but the model."""
    texts = [np.random.default_rng(n).bytes(12).hex() for n in range(count)]
    documents = pl.DataFrame({"id": range(count), "text": texts, "vector": planted(count, dimensions)})
    cut = count - count // 100
    with new_store({"semantic.column": "vector"}) as store:
        for name, arrived in ("first night", documents[:cut]), ("nothing new", None), ("1% new", documents[cut:]):
            if arrived is not None:
                store.ingest(arrived)
            print(f"{name}: {store.semantic()}")


@app.command()
def semhash(corpus: Path, rows: int = 5000) -> None:
    """Needs `pip install semhash`. Loading the model is left out of both times."""
    from semhash import SemHash
    from sentence_transformers import SentenceTransformer

    texts, model = pl.read_parquet(corpus)["text"].drop_nulls()[:rows].to_list(), SentenceTransformer(DEFAULTS.model)
    model.encode(texts[:32])
    began = time.perf_counter()
    result = SemHash.from_records(texts, model=model).self_deduplicate(threshold=DEFAULTS.threshold)
    print(f"semhash: {len(result.filtered):,} of {len(texts):,} matched in {time.perf_counter() - began:.1f} s")
    for name, own in ("warming up", texts[:32]), ("layered-dedup", texts):
        with new_store({}) as store:
            ingested, night = store.ingest(own), store.semantic()
            if own is texts:
                matched = f"{ingested.duplicates:,} duplicates and {night.linked:,} semantic links"
                print(f"{name}: {matched} in {ingested.seconds:.1f} + {night.seconds:.1f} s")
                print(f"again, with nothing new: {store.semantic().seconds:.1f} s")


if __name__ == "__main__":
    app()
