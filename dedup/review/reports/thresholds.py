"""What a threshold makes of the labelled pairs."""

from dataclasses import dataclass

import polars as pl

from dedup.review import curves
from dedup.review.curves import Point
from dedup.review.pairs import DUPLICATE
from dedup.review.tuning import Signal, Tuning

_LAXEST_DISTANCE = 31


@dataclass(frozen=True)
class Outcome:
    alone: Point
    """If this signal alone decided."""
    whole: Point
    """With every layer and the guards."""
    pairs: dict[str, pl.DataFrame]
    """Those behind `alone`, under tp, fp, fn and tn, the farthest from the threshold first. Under `lost` and `left`
    are the mistakes of the configuration as it stands: different pairs that it drops, duplicates that it keeps."""


def stops(signal: Signal) -> list[float]:
    """The thresholds to choose from: even steps, the current one and those that are recommended."""
    steps = [n / 100 for n in range(1, 101)] if signal.higher_is_closer else list(range(_LAXEST_DISTANCE + 1))
    advised = (point.threshold for point in (signal.best, signal.recall_first, signal.precision_first))
    return sorted({*steps, signal.current, *advised})


def outcome(tuning: Tuning, name: str, threshold: float) -> Outcome:
    signal, pairs = (
        tuning.signals[name],
        tuning.pairs.sort((pl.col(name) - threshold).abs(), descending=True, maintain_order=True),
    )
    matched = pairs[name] >= threshold if signal.higher_is_closer else pairs[name] <= threshold
    same = pairs["label"] == DUPLICATE
    cells = {"tp": matched & same, "fp": matched & ~same, "fn": ~matched & same, "tn": ~matched & ~same}
    cells |= {"lost": pairs["dropped"] & ~same, "left": ~pairs["dropped"] & same}
    return Outcome(
        curves.point(threshold, matched.to_numpy(), same.to_numpy(), pairs["weight"].to_numpy()),
        tuning.current if threshold == signal.current and name != "semantic" else signal.whole[signal.place(threshold)],
        {cell: pairs.filter(own) for cell, own in cells.items()},
    )
