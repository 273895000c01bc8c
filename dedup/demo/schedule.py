"""Decide what arrives each day, in what order, and which original each copy follows."""

from collections import deque
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

TRUE_COPIES = ("repeat", "reprint", "excerpt")
_ORIGINALS = ("article", "comment")
# Fixed counts, not chances: the monitor's demonstration needs a rate that moves only when a setting does.
_SHARES = {
    "repeat": 0.05,
    "reprint": 0.06,
    "excerpt": 0.04,
    "figure": 0.12,
    "rewrite": 0.04,
    "reversed": 0.02,
    "comment": 0.03,
}
_FRESH_DAYS = 3
_VIRAL_EVERY = 5
_VIRAL_COPIES = (12, 40)


class Arrival(NamedTuple):
    """One document to write. Its kind is an edit of `source`, or else `article` or `comment`."""

    day: int
    number: int
    kind: str
    source: Arrival | None = None


class _Order(NamedTuple):
    kind: str
    viral: bool = False


def arrivals(days: int, per_day: int, rng: Random) -> Iterator[Arrival]:
    fresh: list[Arrival] = []
    viral: Arrival | None = None
    for day in range(days):
        age = day % _VIRAL_EVERY
        if age == 0:
            viral, burst = None, _burst(rng)
        fresh = [article for article in fresh if day - article.day <= _FRESH_DAYS]
        orders = _orders(per_day, burst[age], rng)
        for number in range(per_day):
            # A copy waits for something to copy.
            while orders[0].kind not in _ORIGINALS and not (viral if orders[0].viral else fresh):
                orders.rotate(-1)
            order = orders.popleft()
            if order.kind in _ORIGINALS:
                source = None
            elif order.viral:
                source = viral
            elif order.kind in TRUE_COPIES:
                source = rng.choice(fresh)
            else:
                # Retired after one variant: a second reversal would be a true copy of the first.
                source = fresh.pop(rng.randrange(len(fresh)))
            arrival = Arrival(day, number, order.kind, source)
            if order.kind == "article" and viral is None:
                viral = arrival
            elif order.kind == "article":
                fresh.append(arrival)
            yield arrival


def _burst(rng: Random) -> list[int]:
    """A viral story's copies on each day until the next one breaks."""
    total = rng.randint(*_VIRAL_COPIES)
    later = [total // 3, total // 5, total // 10, 0]
    return [total - sum(later), *later]


def _orders(per_day: int, viral_copies: int, rng: Random) -> deque[_Order]:
    kinds = [kind for kind, share in _SHARES.items() for _ in range(round(share * per_day))]
    kinds += ["article"] * (per_day - len(kinds))
    rng.shuffle(kinds)
    # A viral story takes its copies out of the day's share, so the daily rate stays level.
    copies = [place for place, kind in enumerate(kinds) if kind in TRUE_COPIES]
    viral = set(rng.sample(copies, min(viral_copies, len(copies))))
    return deque(_Order(kind, place in viral) for place, kind in enumerate(kinds))
