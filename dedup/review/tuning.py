"""Choosing thresholds from labelled pairs."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dedup import verify
from dedup.compiled import Array
from dedup.config import Config
from dedup.errors import DedupError
from dedup.layers.minhash import Scheme, choose_scheme
from dedup.review import curves, scores
from dedup.review.curves import Point
from dedup.review.pairs import DIFFERENT, DUPLICATE, UNSURE, read_pairs
from dedup.text.texts import Texts


@dataclass(frozen=True)
class Signal:
    """One score, as if it alone decided."""

    setting: str
    """The name of the setting that holds its threshold."""
    current: float
    higher_is_closer: bool
    curve: list[Point]
    """From strict to lax, at every score that a pair has."""
    best: Point
    """By F1."""
    recall_first: Point
    """The most precise point with a recall of 0.95, and no less than the best point's."""
    precision_first: Point
    """The reverse. If no point is that precise, the one whose precision is surest."""
    whole: list[Point]
    """For each point of `curve`, what all layers and the verifier together do with the setting at that value.

    A semantic match counts here whether it is linked or dropped; the guards apply only if the action is `drop`.
    """

    def place(self, threshold: float) -> int:
        """The place in `curve` and `whole` of the laxest point that is within a threshold, else 0."""
        sign = -1 if self.higher_is_closer else 1
        return max(0, sum(sign * point.threshold <= sign * threshold for point in self.curve) - 1)


@dataclass(frozen=True)
class Tuning:
    """Recall is relative to these pairs: a copy that is in none of them counts nowhere."""

    signals: dict[str, Signal]
    """`simhash`, `minhash`, `coverage`, and `semantic` if it ran."""
    pairs: pl.DataFrame
    """id_a, id_b, text_a, text_b, label (`duplicate` or `different`), weight, a score for each signal, and
    `dropped`: whether the configuration as it stands drops b for a."""
    current: Point
    """What `dropped` scores. Its threshold is that of coverage."""


def tune(pairs: Any, config: Config | None = None, semantic: bool | None = None) -> Tuning:
    """Curves for a file or frame with the columns text_a, text_b, label, and optionally weight. Text a came first.

    By default the semantic signal runs if its extra is installed.
    """
    config, frame = config or Config(), read_pairs(pairs, ("text_a", "text_b")).filter(pl.col("label") != UNSURE)
    labels, weights = (frame["label"] == DUPLICATE).to_numpy(), frame["weight"].to_numpy()
    if labels.all() or not labels.any():
        raise DedupError(
            f"Tuning needs pairs of both kinds, and there are {labels.sum():,} labelled {DUPLICATE} and "
            f"{(~labels).sum():,} labelled {DIFFERENT}. Label more pairs."
        )
    a, b = (Texts.of(frame[name].rechunk().to_arrow()) for name in ("text_a", "text_b"))
    scheme = choose_scheme(config)
    found, signals = scores.score(a, b, config, scheme), {}
    by_simhash, by_minhash = found.by_simhash(config.simhash.max_distance), found.by_minhash(scheme)
    proposed, accepted = by_simhash | by_minhash | found.by_chunks, found.coverage >= config.verify.min_coverage
    accepted &= found.unopposed
    dropped = found.exact | (proposed & accepted)
    columns = {"simhash": found.distance, "minhash": found.agreeing.mean(axis=1), "coverage": found.coverage}

    def add(name: str, setting: str, whole: Any) -> None:
        higher = name != "simhash"
        thresholds = np.unique(columns[name])[:: -1 if higher else 1]
        curve = curves.curve(thresholds, columns[name], labels, weights, higher)
        current = config.flat()[setting]
        signals[name] = Signal(setting, current, higher, curve, *curves.chosen(curve), whole(thresholds))

    def each_value(matched: Any) -> Any:
        return lambda thresholds: [curves.point(value, matched(value), labels, weights) for value in thresholds]

    def gated(name: str, always: Array, possible: Array) -> Any:
        own = np.where(always, np.inf, np.where(possible, columns[name], -np.inf))
        return lambda thresholds: curves.curve(thresholds, own, labels, weights)

    def with_simhash(value: float) -> Array:
        return found.exact | (accepted & (found.by_simhash(value) | by_minhash | found.by_chunks))

    def with_minhash(value: float) -> Array:
        return found.exact | (accepted & (by_simhash | found.by_minhash(_scheme_at(config, value)) | found.by_chunks))

    add("simhash", "simhash.max_distance", each_value(with_simhash))
    add("minhash", "minhash.threshold", each_value(with_minhash))
    add("coverage", "verify.min_coverage", gated("coverage", found.exact, proposed & found.unopposed))
    if (cosines := _cosines(frame, config, semantic)) is not None:
        columns["semantic"], drops = cosines, config.semantic.action == "drop"
        possible = ~verify.contradicts(a, b) if drops else np.ones(len(frame), bool)
        add("semantic", f"semantic.{'drop_' * drops}threshold", gated("semantic", dropped, possible))
    frame = frame.with_columns(pl.Series(name, column) for name, column in (columns | {"dropped": dropped}).items())
    return Tuning(signals, frame, curves.point(config.verify.min_coverage, dropped, labels, weights))


def _scheme_at(config: Config, threshold: float) -> Scheme:
    return choose_scheme(config.changed({"minhash.threshold": max(float(threshold), 0.01)}))


def _cosines(frame: pl.DataFrame, config: Config, wanted: bool | None) -> Array | None:
    from dedup.semantic import embedder

    if not (embedder.available() if wanted is None else wanted):
        return None
    try:
        return scores.cosines(frame["text_a"].to_list(), frame["text_b"].to_list(), config.semantic.model)
    except DedupError as error:
        logging.getLogger("dedup").warning(f"There is no semantic curve. {error}")
        return None
