"""How often each tool does the right thing with edited copies, planted in a corpus of your own.

    python benchmarks/quality.py CORPUS.parquet [--text COLUMN] [--rows N] [--short] [--seed N]

Prints a Markdown table. The peers need `pip install ".[benchmarks]"`.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from random import Random
from typing import NamedTuple

import polars as pl
from peers import PEERS, TOKEN

import dedup
from dedup.text import weights
from dedup.text.texts import Texts

HAN = "[\u4e00-\u9fff]"
# What a rewriter may touch: two Han characters or a word in lower case, but no number and no negation.
WORD = re.compile(rf"{HAN}{{2}}|(?<!\S)[a-z]+(?=\s)")
UNTOUCHABLE = re.compile(
    "[不没未无非否别勿莫零一二两三四五六七八九十百千万亿半]|^(no|nor|not|none|never|nothing|without|cannot|hardly|zero"
    "|one|two|three|four|five|six|seven|eight|nine|ten|first|second|third|twenty|hundred|thousand|mln|.+illion)$"
)
SENTENCE = re.compile(r".+?(?:[。！？]|[a-z][.!?](?=\s)|$)", re.DOTALL)
OPPOSITES = {"fell": "rose", "rise": "fall", "lower": "higher", "exports": "imports", "buy": "sell", "strong": "weak"}
OPPOSITES |= {"下降": "上升", "增加": "减少", "加强": "削弱", "支持": "反对", "进口": "出口", "成功": "失败"}


class Editor:
    """Each method returns an edited copy of a text, or None where the text does not lend itself to the edit."""

    def __init__(self, texts: list[str], rng: Random) -> None:
        self.texts, self.rng = texts, rng
        sample = "\n".join(rng.sample(texts, min(len(texts), 500)))
        self.words = [word for word in WORD.findall(sample) if not UNTOUCHABLE.search(word)]
        self.is_chinese = 3 * len(re.findall(HAN, sample)) > len(sample)

    def reprint(self, text: str) -> str:
        return self._reworded(text, 0.02) + self._either("\nSource: Valley Gazette", "\n【编辑：林海】")

    def excerpt(self, text: str) -> str | None:
        sentences = SENTENCE.findall(text)
        part = "".join(sentences[len(sentences) // 4 :][: len(sentences) // 2])
        return part if _length(part) >= 40 else None

    def rewrite(self, text: str) -> str:
        return self._reworded(text, 0.3)

    def figure(self, text: str) -> str | None:
        return self._replaced(text, r"(?<![\d.,])\d+", lambda old: str(int(old[:9]) + self.rng.randint(1, 9)))

    def opposite(self, text: str) -> str | None:
        return self._replaced(text, rf"(?<![A-Za-z'])({'|'.join(OPPOSITES)})(?![A-Za-z'])", OPPOSITES.__getitem__)

    def negation(self, text: str) -> str | None:
        verbs = self._either(r"\b(is|was|will|can) (?!not)", "(?<!不)(是|能|会)")
        return self._replaced(text, verbs, lambda old: self._either(f"{old}not ", f"不{old}"))

    def name(self, text: str) -> str | None:
        pattern = self._either(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", f"{HAN}{{2}}(?=[省市县]|公司|集团)")
        names = [name for name in re.findall(pattern, text) if text.count(name) > 1]
        return text.replace(self.rng.choice(names), self._either("Varnholt", "岚川")) if names else None

    def addition(self, text: str) -> str | None:
        sentence = self.rng.choice(SENTENCE.findall(self.rng.choice(self.texts)) or [""]).strip()
        return f"{text}\n{sentence}" if _length(sentence) >= 10 and sentence not in text else None

    def tag(self, text: str) -> str:
        return self.rng.choice(
            self._either(["RT @kim: {}", "{}\nSent from my iPhone"], ["转发：{}", "{} 来自微博"])
        ).format(text)

    def word(self, text: str) -> str | None:
        copy = self._replaced(text, WORD.pattern, lambda _: self.rng.choice(self.words))
        return copy if copy != text else None

    def _either(self, english, chinese):
        return chinese if self.is_chinese else english

    def _replaced(self, text: str, pattern: str, replace: Callable[[str], str]) -> str | None:
        if not (matches := list(re.finditer(pattern, text))):
            return None
        match = self.rng.choice(matches)
        return text[: match.start()] + replace(match[0]) + text[match.end() :]

    def _reworded(self, text: str, share: float) -> str:
        places = [match.start() for match in WORD.finditer(text) if not UNTOUCHABLE.search(match[0])]
        chosen = set(self.rng.sample(places, min(len(places), round(share * _length(text)))))
        return WORD.sub(lambda match: self.rng.choice(self.words) if match.start() in chosen else match[0], text)


def _length(text: str) -> float:
    """In words, of which a Han character is half."""
    return len(TOKEN.findall(text)) - len(re.findall(HAN, text)) / 2


class Verdict(NamedTuple):
    dropped: bool
    matched: bool


# Each edit, and what should become of the copy.
LONG = {"reprint": "dropped", "excerpt": "dropped", "rewrite": "found"}
LONG |= dict.fromkeys(["figure", "opposite", "negation", "name", "addition"], "kept")
SHORT = {"tag": "dropped", "word": "kept", "negation": "kept"}


def ours(settings: dict[str, object], texts: list[str]) -> Iterator[Verdict]:
    for status, related_to in dedup.run(texts, settings=settings).select("status", "related_to").rows():
        yield Verdict(status == "duplicate", status == "duplicate" or related_to is not None)


def theirs(peer: str, threshold: float, texts: list[str]) -> Iterator[Verdict]:
    return (Verdict(found, found) for found in PEERS[peer](texts, threshold))


def tools(texts: list[str], is_short: bool) -> dict[str, Callable[[list[str]], Iterator[Verdict]]]:
    fitted = {"hash.weights": weights.fit([Texts.from_strings(texts)])}
    layers = ["exact", "simhash", "minhash", "chunks"]
    alone = {layer: {f"{other}.enabled": other == layer for other in layers} for layer in layers}
    weighted = "minhash" if is_short else "simhash"
    variants = {"dedup": {}, "dedup, TF-IDF": fitted, "dedup, no guards": {"verify.guards": False}}
    variants |= {f"{layer} layer alone": alone[layer] for layer in ("exact", weighted, "chunks")}
    variants[f"{weighted} layer alone, TF-IDF"] = alone[weighted] | fitted
    variants["fingerprints only"] = {"store.texts": False}
    peers = [("datasketch", 0.8), ("datasketch", 0.5), ("rensa", 0.8), ("gaoya", 0.8)]
    return {name: partial(ours, settings) for name, settings in variants.items()} | {
        f"{peer} {threshold}": partial(theirs, peer, threshold) for peer, threshold in peers
    }


def planted(texts: list[str], is_short: bool, rng: Random) -> list[tuple[str, int, str]]:
    """The edit, the source's row and the copy. No text is the source of two copies."""
    editor, edits = Editor(texts, rng), SHORT if is_short else LONG
    rows = [n for n, text in enumerate(texts) if (8 <= _length(text) < 50 if is_short else _length(text) >= 120)]
    rng.shuffle(rows)
    copies = ((edit, row, getattr(editor, edit)(texts[row])) for edit, row in zip(cycle(edits), rows))
    return [(edit, row, copy) for edit, row, copy in copies if copy]


def shares(verdicts: list[Verdict], copies: list[tuple[str, int, str]], edits: dict[str, str]) -> Iterator[str]:
    """Copies of a text that the tool itself dropped are left out, as there is no telling what they should match."""
    for edit, wanted in edits.items():
        right = [
            {"dropped": verdict.dropped, "kept": not verdict.dropped, "found": verdict.matched}[wanted]
            for (made_by, row, _), verdict in zip(copies, verdicts[-len(copies) :], strict=True)
            if made_by == edit and not verdicts[row].dropped
        ]
        yield f"{sum(right) / len(right):.1%}" if right else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="a Parquet file")
    parser.add_argument("--text", default="text", help="the column of texts")
    parser.add_argument("--rows", type=int, help="read only the first rows")
    parser.add_argument("--short", action="store_true", help="plant the edits that suit comments and questions")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    texts = pl.read_parquet(options.corpus, n_rows=options.rows)[options.text].drop_nulls().to_list()
    edits, copies = SHORT if options.short else LONG, planted(texts, options.short, Random(options.seed))
    if not copies:
        parser.error("no text has a suitable length. Try with or without --short.")
    print(f"{len(copies):,} copies planted after {len(texts):,} texts\n")
    print("| |", " | ".join(f"{edit} {wanted}" for edit, wanted in edits.items()), "|")
    print("|---" * (len(edits) + 1) + "|")
    for name, tool in tools(texts, options.short).items():
        verdicts = list(tool(texts + [copy for _, _, copy in copies]))
        print(f"| {name} |", " | ".join(shares(verdicts, copies, edits)), "|", flush=True)


if __name__ == "__main__":
    main()
