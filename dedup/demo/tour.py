"""What happens to the invented feed, so that each page of the dashboard has something to show."""

from collections.abc import Callable, Sequence
from datetime import date

from dedup.api import Store
from dedup.demo.feed import generate, labelled_pairs

AUTHOR = "demo generator"
_DAYS_AFTER_THE_MISTAKE = 5
_LABELS, _TO_REVIEW = 400, 100


def play(path: str, days: Sequence[date], materialise: Callable[[Sequence[date]], None]) -> None:
    """A steady feed, then a bad setting, which the monitor notices and rolls back by itself."""
    materialise(days[:-_DAYS_AFTER_THE_MISTAKE])
    with Store(path) as store:
        store.config.set({"verify.guards": False}, author=AUTHOR, note="A deliberate mistake: turn the guards off")
        materialise(days[-_DAYS_AFTER_THE_MISTAKE:])
        store.labels.load(labelled_pairs(generate(start=days[0])).sample(_LABELS, seed=1), author=AUTHOR)
        store.labels.sample(_TO_REVIEW)
