"""Precision and recall at every threshold of a score, for weighted pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Interval = tuple[float, float]

_Z = 1.96
TARGET = 0.95
"""What the recall-first point asks of recall, and the precision-first point of precision."""


@dataclass(frozen=True)
class Point:
    """What comes of calling each pair a duplicate whose score is `threshold` or closer. Intervals are at 95%."""

    threshold: float
    precision: float
    """1 where no pair is called a duplicate."""
    recall: float
    f1: float
    precision_interval: Interval
    recall_interval: Interval
    f1_interval: Interval
    tp: float
    fp: float
    fn: float
    tn: float
    """Sums of weights."""


def curve(
    thresholds: Array, scores: Array, labels: Array, weights: Array, higher_is_closer: bool = True
) -> list[Point]:
    """A point for each threshold. An infinite score is a match at all of them, or at none."""
    sign = -1 if higher_is_closer else 1
    order = np.argsort(sign * scores)
    running = np.concatenate([np.zeros((1, 4)), _terms(labels, weights)[order].cumsum(axis=0)])
    return _points(thresholds, running[(sign * scores[order]).searchsorted(sign * thresholds, "right")], running[-1])


def point(threshold: float, matched: Array, labels: Array, weights: Array) -> Point:
    terms = _terms(labels, weights)
    return _points(np.array([threshold]), terms[matched].sum(axis=0, keepdims=True), terms.sum(axis=0))[0]


def chosen(points: list[Point]) -> dict[str, Point]:
    """`best`, `recall_first` and `precision_first`. Ties go to the earliest."""
    best, reachable = max(points, key=lambda p: p.f1), min(TARGET, max(p.recall for p in points))
    thorough = [p for p in points if p.recall >= max(reachable, best.recall)]
    precise = [p for p in points if p.precision >= max(TARGET, best.precision)]
    # Short of the target, a lucky few pairs at the top must not win.
    surest = max((p for p in points if p.precision >= best.precision), key=lambda p: p.precision_interval[0])
    return {
        "best": best,
        "recall_first": max(thorough, key=lambda p: (p.precision, p.recall)),
        "precision_first": max(precise, key=lambda p: (p.recall, p.precision), default=surest),
    }


def _terms(labels: Array, weights: Array) -> Array:
    """Each pair's weight as a duplicate and as a different pair, and their squares."""
    own = np.stack([weights * labels, weights * ~labels], axis=1)
    return np.concatenate([own, own**2], axis=1)


def _points(thresholds: Array, matched: Array, total: Array) -> list[Point]:
    (tp, fp, _, fp_squares), (positive, negative, positive_squares, _) = matched.T, total
    precision, *precision_interval = _share(tp, tp + fp, matched[:, 2] + fp_squares)
    recall, *recall_interval = _share(tp, positive, positive_squares)
    # F1 is a rising function of tp / (tp + fp + fn), which is a plain share.
    f1, *f1_interval = (2 * share / (1 + share) for share in _share(tp, positive + fp, positive_squares + fp_squares))
    columns = [
        *(column.tolist() for column in (thresholds, precision, recall, f1)),
        *(
            zip(low.tolist(), high.tolist(), strict=True)
            for low, high in (precision_interval, recall_interval, f1_interval)
        ),
        *(np.maximum(column, 0).tolist() for column in (tp, fp, positive - tp, negative - fp)),
    ]
    return [Point(*row) for row in zip(*columns, strict=True)]


def _share(part: Array, whole: Array, squares: Array) -> tuple[Array, Array, Array]:
    """With Wilson's interval, for as many unweighted pairs as the weighted ones are worth (Kish)."""
    with np.errstate(invalid="ignore"):
        share, count = np.minimum(part / whole, 1), whole**2 / squares
        centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
        reach = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2) / (1 + _Z**2 / count)
    share = np.nan_to_num(share, nan=1)
    return (
        share,
        np.clip(np.nan_to_num(centre - reach), 0, share),
        np.clip(np.nan_to_num(centre + reach, nan=1), share, 1),
    )
