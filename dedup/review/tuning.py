"""Choosing thresholds from labelled pairs."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dedup.compiled import Array
from dedup.config import Config
from dedup.errors import DedupError
from dedup.layers.minhash import choose_scheme
from dedup.review import curves, scores
from dedup.review.curves import Point
from dedup.review.pairs import DIFFERENT, DUPLICATE, UNSURE, read_pairs
from dedup.semantic import embedder
from dedup.text.texts import Texts

# The limit of simhash.max_distance.
_FARTHEST = 31

Whole = Callable[[Array], list[Point]]
"""From thresholds to what the whole configuration scores at each."""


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
    advised: dict[str, Point]
    """`best`, `recall_first` and `precision_first` of the whole configuration, and so the values to apply.

    Among equals it is the one nearest to the current value.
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
    `dropped`: whether an ingest under the configuration as it stands drops b for a."""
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

    def add(name: str, setting: str, whole: Whole) -> None:
        higher = name != "simhash"
        thresholds = np.unique(columns[name])[:: -1 if higher else 1]
        curve = curves.curve(thresholds, columns[name], labels, weights, higher)
        current, together = config.flat()[setting], whole(thresholds)
        settable = [point for point in together if (point.threshold > 0 if higher else point.threshold <= _FARTHEST)]
        nearest = whole(np.array([current])) + sorted(settable, key=lambda point: abs(point.threshold - current))
        signals[name] = Signal(
            setting, current, higher, curve, **curves.chosen(curve), whole=together, advised=curves.chosen(nearest)
        )

    def proposing(by_layer: Callable[[float], Array], by_others: Array) -> Whole:
        """A layer's threshold only decides which pairs the verifier sees."""
        return lambda thresholds: [
            curves.point(value, found.exact | (accepted & (by_others | by_layer(value))), labels, weights)
            for value in thresholds
        ]

    def deciding(own: Array, always: Array, possible: Array) -> Whole:
        gated = np.where(always, np.inf, np.where(possible, own, -np.inf))
        return lambda thresholds: curves.curve(thresholds, gated, labels, weights)

    def by_bands(threshold: float) -> Array:
        return found.by_minhash(choose_scheme(config.changed({"minhash.threshold": max(float(threshold), 0.01)})))

    add("simhash", "simhash.max_distance", proposing(found.by_simhash, by_minhash | found.by_chunks))
    add("minhash", "minhash.threshold", proposing(by_bands, by_simhash | found.by_chunks))
    add("coverage", "verify.min_coverage", deciding(found.coverage, found.exact, proposed & found.unopposed))
    if meaning := _by_meaning(frame, config, semantic):
        columns["semantic"], possible = meaning
        setting = "semantic.drop_threshold" if config.semantic.action == "drop" else "semantic.threshold"
        add("semantic", setting, deciding(columns["semantic"], dropped, possible))
    frame = frame.with_columns(pl.Series(name, column) for name, column in (columns | {"dropped": dropped}).items())
    return Tuning(signals, frame, curves.point(config.verify.min_coverage, dropped, labels, weights))


def _by_meaning(frame: pl.DataFrame, config: Config, wanted: bool | None) -> tuple[Array, Array] | None:
    # Your own vectors are not among the pairs, and the model's cosines say nothing about them.
    if not (embedder.available() and not config.semantic.column if wanted is None else wanted):
        return None
    try:
        return scores.by_meaning(frame["text_a"].to_list(), frame["text_b"].to_list(), config)
    except DedupError as error:
        logging.getLogger("dedup").warning(f"There is no semantic curve. {error}")
        return None
