"""An analyst's labels. They belong to two texts, and so drop out when either is replaced or deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dedup import outputs, verify
from dedup.compiled import Array
from dedup.errors import DedupError
from dedup.review import sampling, tuning
from dedup.review.pairs import DIFFERENT, LABELS, UNSURE, read_pairs
from dedup.review.scores import rounded
from dedup.store import events, versions
from dedup.store.arrivals import id_records
from dedup.store.catalog import Connection, value
from dedup.store.draft import Draft
from dedup.store.snapshot import Snapshot
from dedup.store.storage import Storage
from dedup.verdict import KEPT

_PAIR = ["origin_a", "origin_b"]
# The same whichever text comes first.
_KEY = pl.min_horizontal(_PAIR).cast(pl.Int64) * (1 << 32) + pl.max_horizontal(_PAIR)
_MOST_PAIRS = 100_000


@dataclass(frozen=True)
class Pair:
    """Document b was dropped for a, or came close to it."""

    id_a: str
    id_b: str
    text_a: str
    text_b: str
    score: float
    """The coverage of b by a."""
    reason: str


class Labels:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._catalog = storage, storage.catalog

    def sample(self, count: int = 1000) -> int:
        """Fill the queue anew with up to `count` pairs that have no label. Returns how many it has.

        Each band of scores gets an equal share: duplicates, related documents and near misses that were not linked.
        """
        if not 1 <= count <= _MOST_PAIRS:
            raise DedupError(f"Cannot sample {count} pairs. Ask for 1 to {_MOST_PAIRS:,}.")
        with self._catalog.read() as connection:
            state, labelled = self._storage.snapshot_in(connection), _latest(_read(connection, "labels"))
            drawn, old = sampling.drawn(connection, count + len(labelled)), _read(connection, "samples")
        _need_texts(state)
        drawn = sampling.paired(state, drawn).with_columns(key=_KEY).unique("key", keep="first", maintain_order=True)
        # Pairs that were labelled from an earlier sample keep their stratum, and so their weight.
        populations = drawn["stratum", "population"].unique()
        old = old.join(labelled, "key", "semi").drop("population").join(populations, "stratum", maintain_order="left")
        drawn = drawn.filter((~pl.col("key").is_in(labelled["key"].implode())).cum_sum() <= count)
        both = pl.concat([old, drawn], how="diagonal_relaxed").unique("key", keep="first", maintain_order=True)
        with self._catalog.write() as connection:
            connection.execute("TRUNCATE samples")
            _insert(connection, "samples", both.select(*_PAIR, "stratum", "population", pl.int_range(pl.len())))
        return len(drawn.join(labelled, "key", "anti"))

    def queue(self, limit: int = 20) -> list[Pair]:
        """The next pairs of the sample that have no label."""
        state, pairs = self._pairs()
        waiting = pairs.filter(pl.col("label").is_null()).head(limit)
        a, b = (state.log.texts(waiting[name].to_numpy()) for name in _PAIR)
        evidence = verify.compare(b, a, state.engine.config)
        scores, reasons = rounded(evidence["coverage"]).tolist(), verify.reasons(b, a, evidence).strings()
        columns = _spelled(state, waiting).select("id_a", "id_b", "text_a", "text_b")
        return list(map(Pair, *columns, scores, reasons, strict=True))

    def progress(self) -> tuple[int, int]:
        """How many pairs of the sample have a label, and how many it has."""
        sampled = self._pairs()[1].filter(pl.col("stratum").is_not_null())
        return sampled["label"].count(), len(sampled)

    def table(self, queue: bool = False) -> pl.DataFrame:
        """id_a, id_b, label, weight, author, created, text_a and text_b. `queue` adds the pairs that have no label.

        A sampled pair's weight is how many of the store's pairs it stands for. Any other stands for itself.
        """
        state, pairs = self._pairs()
        pairs = _spelled(state, pairs if queue else pairs.drop_nulls("label"))
        return pairs.select("id_a", "id_b", "label", "weight", "author", "created", "text_a", "text_b")

    def export(self, path: str | Path, queue: bool = False) -> int:
        """Write `table` to a file whose suffix gives the format. Returns its rows."""
        return outputs.write([self.table(queue).to_arrow()], path)

    def set(self, id_a: str, id_b: str, label: str, author: str | None = None) -> None:
        """Label any two documents `duplicate`, `different` or `unsure`.

        `different` restores the one that was dropped for the other, and keeps them apart from then on.
        """
        if label not in LABELS:
            raise DedupError(f"{label!r} is not a label. Use duplicate, different or unsure.")
        self.load(pl.DataFrame({"id_a": [str(id_a)], "id_b": [str(id_b)], "label": [label]}), author)

    def load(self, source: Any, author: str | None = None) -> int:
        """`set` for each row of a file or frame with id_a, id_b and label, all or none. Returns how many it stored."""
        given = read_pairs(source, ("id_a", "id_b"))
        with self._storage.drafting() as draft:
            with self._catalog.read() as connection:
                before = _read(connection, "labels")
                action = value(connection, "SELECT coalesce(max(action), 0) + 1 FROM labels")
            a, b = _oriented(draft.state, *(_found(draft.state, given[name]) for name in ("id_a", "id_b")))
            if len(same := given.filter(pl.Series(a == b))):
                raise DedupError(f"{same['id_a'][0]!r} is paired with itself. Name two different documents.")
            rows = given.select(
                action=pl.lit(action, pl.UInt32), origin_a=pl.Series(a), origin_b=pl.Series(b), label="label",
                weight="weight", author=pl.lit(author or versions.this_user()), created=versions.now(),
            )  # fmt: skip
            after = pl.concat([before, rows.with_columns(key=_KEY)], how="vertical_relaxed")
            self._commit(draft, before, after, lambda connection: _insert(connection, "labels", rows))
        return len(given)

    def undo(self, author: str | None = None) -> int:
        """Take back the last `set` or `load`, of anyone unless an author is named. Returns how many labels that was."""
        with self._storage.drafting() as draft:
            with self._catalog.read() as connection:
                before = _read(connection, "labels")
            last = max((before.filter(author=author) if author else before)["action"], default=0)
            after = before.filter(pl.col("action") != last)
            self._commit(draft, before, after, lambda c: c.execute(f"DELETE FROM labels WHERE action = {last:d}"))
        return len(before) - len(after)

    def tune(self, semantic: bool | None = False) -> tuning.Tuning:
        """Curves for the stored labels under the current configuration, corrected for how the pairs were sampled."""
        return tuning.tune(self.reviewed(), self._storage.snapshot().engine.config, semantic)

    def reviewed(self) -> pl.DataFrame:
        """`table`, for tuning: refused if it has no texts or no rows."""
        _need_texts(self._storage.snapshot())
        if not len(table := self.table()):
            raise DedupError("The store has no labels. Begin with `dedup labels sample`, or tune on a file of pairs.")
        return table

    def _pairs(self) -> tuple[Snapshot, pl.DataFrame]:
        """Every pair that is sampled or labelled and whose texts stand, in the queue's order."""
        with self._catalog.read() as connection:
            state = self._storage.snapshot_in(connection)
            samples, labels = _read(connection, "samples"), _latest(_read(connection, "labels"))
        pairs = samples.join(labels, "key", "full", coalesce=True).sort("place", "action", "key", nulls_last=True)
        pairs = pairs.with_columns(pl.coalesce(name, f"{name}_right") for name in _PAIR)
        pairs = pairs.filter(pl.Series(_standing(state, pairs[_PAIR].to_numpy())))
        decided = (pl.col("label") != UNSURE).sum().over("stratum").clip(lower_bound=1)
        return state, pairs.with_columns(weight=pl.coalesce(pl.col("population") / decided, "weight"))

    def _commit(self, draft: Draft, before: pl.DataFrame, after: pl.DataFrame, record: Any) -> None:
        """Store the labels, with what follows from those that are `different` now or no longer."""
        old, new = (_latest(labels).filter(label=DIFFERENT) for labels in (before, after))
        if set(old["key"]) == set(new["key"]):
            with self._catalog.write() as connection:
                record(connection)
            return
        state = draft.state
        apart, freed = (pairs[_PAIR].to_numpy().astype(np.int64) for pairs in (new, old.join(new, "key", "anti")))
        state.different = apart[_standing(state, apart)]
        events.restore(draft)
        events.judge_again(draft, _copies(state, freed[_standing(state, freed)]))

        def also(connection: Connection) -> None:
            record(connection)
            connection.execute("TRUNCATE different")
            _insert(connection, "different", pl.DataFrame(state.different, _PAIR, orient="row"))

        self._storage.commit(draft, "label", also)


def _read(connection: Connection, table: str) -> pl.DataFrame:
    return pl.DataFrame(connection.sql(f"FROM {table} ORDER BY rowid").to_arrow_table()).with_columns(key=_KEY)


def _insert(connection: Connection, table: str, rows: pl.DataFrame) -> None:
    connection.register("given", rows.to_arrow())
    connection.execute(f"INSERT INTO {table} FROM given")


def _latest(labels: pl.DataFrame) -> pl.DataFrame:
    return labels.sort("action", maintain_order=True).unique("key", keep="last", maintain_order=True)


def _need_texts(state: Snapshot) -> None:
    if not state.engine.config.store.texts:
        raise DedupError("This store keeps fingerprints only, so it has no texts to review. Tune on a file of pairs.")


def _found(state: Snapshot, ids: pl.Series) -> Array:
    """The current record of each id."""

    def latest(ids: Sequence[str]) -> Array:
        return state.latest(id_records(ids))

    names = ids.fill_null("").str.strip_chars().to_list()
    # An exported CSV file has a quote mark before an id that looks like a formula.
    found, unquoted = latest(names), latest([name.removeprefix("'") for name in names])
    found[found["entry"] == 0] = unquoted[found["entry"] == 0]
    if len(unknown := np.flatnonzero(found["entry"] == 0)):
        raise DedupError(
            f"The document {names[unknown[0]]!r} is not in the store, so no label was stored. "
            "`dedup export` lists the ids."
        )
    return found


def _oriented(state: Snapshot, one: Array, other: Array) -> tuple[Array, Array]:
    """The origins of the keeper and its duplicate, or else of the earlier text and the later."""
    ours, theirs = (state.log.records(own["entry"])["match"] for own in (one, other))
    swap = (ours == other["entry"]) | ((theirs != one["entry"]) & (one["origin"] > other["origin"]))
    return np.where(swap, other["origin"], one["origin"]), np.where(swap, one["origin"], other["origin"])


def _standing(state: Snapshot, pairs: Array) -> Array:
    latest = state.latest(state.log.records(origins := pairs.reshape(-1)))
    return ((latest["entry"] > 0) & (latest["origin"] == origins)).reshape(-1, 2).all(axis=1)


def _copies(state: Snapshot, pairs: Array) -> Array:
    """The records of the kept documents that only a label stood for. Judging any other again could only do harm."""
    if state.engine.config.store.texts:
        a, b = (state.log.texts(origins) for origins in pairs.T)
        pairs = pairs[verify.compare(b, a, state.engine.config)["outcome"] == verify.DUPLICATE]
    latest = state.latest(state.log.records(np.unique(pairs[:, 1])))
    return latest[state.log.records(latest["entry"])["status"] == KEPT]


def _spelled(state: Snapshot, pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(
        pl.Series(f"{kind}_{side}", read(pairs[f"origin_{side}"].to_numpy()).to_arrow())
        for kind, read in (("id", state.log.ids), ("text", state.log.texts))
        for side in "ab"
    )
