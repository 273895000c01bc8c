"""What is ordinary for a feed: which days to compare a day with, and the range of rates that they allow."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from dedup.review.days import Day
from dedup.store.versions import Version

WINDOW = 14
"""A baseline has this many days at most."""
FEWEST_DAYS = 3
TRIAL_DAYS = 7
"""A change is a suspect until it has judged this many days."""
FEWEST_DOCUMENTS = 10
"""A smaller day says nothing about the feed."""

# Chance alone passes this many standard deviations about once a year.
_DEVIATIONS = 2.8
_OUTLIER_DEVIATIONS = 3.5
# The swings of a few days are a poor guide, so they are pooled with this many days of pure chance.
_PRIOR_DAYS = 3


class Range(NamedTuple):
    low: float
    usual: float
    high: float


Share = tuple[int, int]
"""A count, and the documents that it is out of."""


class Feed:
    """The days and the changes of a store. Days that are `unseen` count only for those after them."""

    def __init__(self, days: Sequence[Day], history: Sequence[Version], unseen: Collection[date] = ()) -> None:
        self._days = [day for day in days if day.documents >= FEWEST_DOCUMENTS]
        self._seen = [day for day in self._days if day.partition not in unseen]
        self._changes = _standing(history)

    def before(self, day: Day) -> tuple[list[Day], list[Version]]:
        """The day's baseline, and the changes since then, newest first. No baseline if it is too early to tell."""
        at = bisect_left(self._days, day.partition, key=lambda other: other.partition)
        earlier, recent = self._days[max(0, at - 2 * WINDOW) : at], list[Version]()
        baseline = earlier
        for change in reversed(self._changes):
            older = [other.partition for other in earlier if other.version < change.version]
            if not older:
                break
            # Later days count too, so that a backfill does not put an old change on trial.
            age = sum(other.partition > older[-1] for other in earlier)
            age += sum(other.partition > day.partition and other.version >= change.version for other in self._seen)
            since = [other for other in baseline if other.version >= change.version]
            if is_accepted(change) and (len(since) >= FEWEST_DAYS or age >= WINDOW):
                baseline = since
                break
            if is_accepted(change) or age < TRIAL_DAYS:
                recent.append(change)
                baseline = [other for other in baseline if other.version < change.version]
        # One day will do after a change, since a run under the earlier version has the last word.
        return (baseline[-WINDOW:] if len(baseline) >= (1 if recent else FEWEST_DAYS) else []), recent


def is_accepted(change: Version) -> bool:
    """Whoever goes back to a version that was withdrawn knows what it does."""
    return change.accept_rise or change.restores is not None


def _standing(history: Sequence[Version]) -> list[Version]:
    """The versions that changed how documents are judged, less those that a rollback took back."""
    standing, withdrawn = list[Version](), set[int]()
    for before, version in pairwise(history):
        if version.restores and version.restores not in withdrawn:
            withdrawn.update(range(version.restores + 1, version.version))
            standing = [change for change in standing if change.version <= version.restores]
        elif not before.config.judges_like(version.config):
            standing.append(version)
    return standing


def ordinary(baseline: Sequence[Share], documents: int, rise: float, fewest: int) -> Range:
    """The rates that need no alert on a day of that size.

    `high` is beyond chance and the baseline's swings, `rise` above the usual rate, and `fewest` counts above it too.
    """

    def allowed(shares: Sequence[Share]) -> Range:
        low, usual, high = _swings(without_outliers(shares), documents)
        return Range(min(low, usual / (1 + rise)), usual, max(high, usual * (1 + rise), usual + fewest / documents))

    whole, last = allowed(baseline), baseline[-FEWEST_DAYS:]
    # A rise that lasts is the new level.
    return allowed(last) if min(count / size for count, size in last) >= whole.high else whole


def _angle(count: float, size: int) -> float:
    """Anscombe's transform, after which chance has the variance 1 / (4 * size) whatever the rate."""
    return math.asin(math.sqrt((min(count, size) + 3 / 8) / (size + 3 / 4)))


def _deviations(shares: Sequence[Share], rate: float) -> list[float]:
    return [2 * math.sqrt(size) * abs(_angle(count, size) - _angle(rate * size, size)) for count, size in shares]


def without_outliers(shares: Sequence[Share]) -> Sequence[Share]:
    """Earlier spikes must not hide the next one."""
    deviations = _deviations(shares, median(count / size for count, size in shares))
    limit = _OUTLIER_DEVIATIONS * max(1, 1.48 * median(deviations))
    return [share for share, deviation in zip(shares, deviations, strict=True) if deviation <= limit]


def _swings(shares: Sequence[Share], documents: int) -> Range:
    total = sum(size for _, size in shares)
    usual, freedom = sum(count for count, _ in shares) / total, len(shares) - 1 + _PRIOR_DAYS
    dispersion = (sum(deviation**2 for deviation in _deviations(shares, usual)) + _PRIOR_DAYS) / freedom
    # Chance averages out in a large day. What goes beyond chance belongs to the day, whatever its size.
    chance = min(dispersion, 1) * (1 / documents + 1 / total)
    beyond = max(dispersion - 1, 0) * (len(shares) + 1) / total
    student = _DEVIATIONS * (1 + (_DEVIATIONS**2 + 1) / (4 * max(freedom, 6)))
    centre, reach = _angle(usual * documents, documents), student * math.sqrt(chance + beyond) / 2
    low, high = (math.sin(min(max(angle, 0), math.pi / 2)) ** 2 for angle in (centre - reach, centre + reach))
    return Range(low, usual, high)
