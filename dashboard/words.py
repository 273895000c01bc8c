"""The library's values, as the analyst reads them."""

import re

from dashboard.language import known, t
from dedup.review.alerts import SPIKE, Alert

# A reason is a stock phrase, then perhaps a quotation from the texts, which stays as it is.
_SHARED = re.compile(r"(excerpt: )?(\d+)% shared wording")
_LONGEST_VALUE = 70


def layers() -> dict[str, str]:
    return {
        "exact": t("Exact"),
        "simhash": "SimHash",
        "minhash": "MinHash",
        "chunks": t("Chunks"),
        "url": "URL",
        "semantic": t("Semantic"),
    }


def reason(text: str) -> str:
    if shared := _SHARED.fullmatch(text):
        share = t("{percent}% shared wording", percent=shared[2])
        return t("excerpt: {share}", share=share) if shared[1] else share
    phrase, colon, quotation = text.partition(": ")
    what, _, verb = phrase.rpartition(" ")
    said = {
        "changed": t("{what} changed", what=known(what)),
        "added": t("{what} added", what=known(what)),
        "removed": t("{what} removed", what=known(what)),
    }
    return said.get(verb, known(phrase)) + colon + quotation


def alert(raised: Alert) -> str:
    if raised.kind != SPIKE:
        return t("New large clusters")
    return t("Spike, rolled back") if raised.rolled_back else t("Spike")


def size(count: float) -> str:
    for unit in "B", "kB", "MB", "GB":
        if count < 999.95:
            return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "—"


def setting(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value) or '""'
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
