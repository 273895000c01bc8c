from typing import NamedTuple

import pytest

from dedup import verify
from dedup.config import Config
from dedup.text.texts import Texts


class Judged(NamedTuple):
    outcome: int
    coverage: float
    reason: str

    @property
    def dropped(self):
        return self.outcome == verify.DUPLICATE


@pytest.fixture(scope="session")
def judge():
    def judge(kept, new, **rules):
        config = Config().changed({f"verify.{name}": value for name, value in rules.items()})
        pair = Texts.from_strings([new]), Texts.from_strings([kept])
        evidence = verify.compare(*pair, config)
        reason = verify.reasons(*pair, evidence).string(0)
        return Judged(int(evidence["outcome"][0]), float(evidence["coverage"][0]), reason)

    return judge
