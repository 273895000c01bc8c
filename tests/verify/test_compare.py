import random

import numpy as np
import pytest

from dedup import engine, verify
from dedup.config import Config
from dedup.layers.minhash import choose_scheme
from dedup.text.texts import Texts

PIECES = [
    "a ",
    "b ",
    "c ",
    "the ",
    "not ",
    "5 ",
    "-",
    "$",
    "million ",
    "Ann ",
    ". ",
    ", ",
    "\n",
    "(",
    ")",
    "<b>",
    "</b>",
]
PIECES += ["RT ", "@", ": ", "via web", "By ", "美", "元", "不", "十", "。", "来源：", "👍", "\ud800", "½", "é"]


def plain_coverage(kept, new):
    if len(new) < 3:
        return float(bool(new) and new == kept)
    runs = set(zip(kept, kept[1:], kept[2:], strict=False))
    starts = [n for n in range(len(new)) if tuple(new[n : n + 3]) in runs]
    return len({n + shift for n in starts for shift in range(3)}) / len(new)


def random_pairs(seed, pieces, count):
    rng = random.Random(seed)
    for _ in range(count):
        kept = rng.choices(pieces, k=rng.choice([0, 1, 2, 3, 8, 30, 150]))
        new = kept[rng.choice([0, 0, 2]) :]
        for _ in range(rng.randrange(5)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randrange(4)] = rng.choices(pieces, k=rng.randrange(4))
        yield kept, new


def as_texts(pairs):
    """New first, as `compare` takes them."""
    return [Texts.from_strings(["".join(pair[side]) for pair in pairs]) for side in (1, 0)]


def test_coverage_equals_a_plain_count():
    pairs = list(random_pairs(1, ["a ", "b ", "c ", "d ", "港 "], 1000))
    evidence = verify.compare(*as_texts(pairs), Config())
    assert evidence["coverage"] == pytest.approx([plain_coverage(*pair) for pair in pairs])


@pytest.mark.parametrize("min_coverage", [0.05, 0.9])
def test_evidence_depends_on_the_pair_alone_and_its_reason_is_valid_text(min_coverage):
    config = Config().changed({"verify.min_coverage": min_coverage})
    new, kept = as_texts(list(random_pairs(2, PIECES, 3000)))
    together = verify.compare(new, kept, config)
    alone = [verify.compare(new[n : n + 1], kept[n : n + 1], config)[0] for n in range(len(new))]
    assert together.tolist() == [evidence.tolist() for evidence in alone]
    assert (together["new_to"] <= new.sizes).all() and (together["kept_to"] <= kept.sizes).all()
    verify.reasons(new, kept, together).to_arrow().validate(full=True)


def test_texts_that_meet_in_many_pairs_get_each_pair_s_own_evidence():
    pool, _ = as_texts(list(random_pairs(3, PIECES, 60)))
    new, kept = (pool[places] for places in np.random.default_rng(3).integers(0, len(pool), (2, 6000)))
    assert new.total_size() + kept.total_size() > engine._WORTH_THREADS
    together = engine.Engine(Config(), choose_scheme(Config())).compare(new, kept)
    alone = [verify.compare(new[n : n + 1], kept[n : n + 1], Config())[0] for n in range(len(new))]
    assert together.tolist() == [evidence.tolist() for evidence in alone]


def test_a_changed_figure_is_never_dropped_however_repetitive_the_text():
    rng, pairs = random.Random(3), []
    for _ in range(2000):
        kept = rng.choices(["net ", "shr ", "vs ", "1 ", "2 ", "3 "], k=100)
        at = rng.choice([n for n, piece in enumerate(kept) if piece == "1 "])
        pairs.append((kept, [*kept[:at], rng.choice(["2 ", "9 "]), *kept[at + 1 :]]))
    assert (verify.compare(*as_texts(pairs), Config())["outcome"] == verify.RELATED).all()


def test_one_new_text_is_compared_with_each_of_its_keepers():
    new = Texts.from_strings(["one small step for us"])[np.zeros(3, np.int64)]
    kept = Texts.from_strings(["", "One small step for us!", "one small step for them"])
    assert verify.compare(new, kept, Config())["outcome"].tolist() == [
        verify.UNRELATED,
        verify.DUPLICATE,
        verify.RELATED,
    ]


def test_no_pairs_give_no_evidence():
    none = Texts.from_strings([])
    assert len(verify.reasons(none, none, verify.compare(none, none, Config()))) == 0
    assert len(verify.contradicts(none, none)) == 0


def test_a_rewrite_is_related_by_its_share_of_the_wording(judge):
    words = [f"w{chr(97 + n // 10)}{chr(97 + n % 10)}" for n in range(100)]
    judged = judge(" ".join(words[:62]), " ".join(words))
    assert (judged.outcome, judged.reason) == (verify.RELATED, "62% shared wording")
    assert judge(" ".join(words[:39]), " ".join(words)).outcome == verify.UNRELATED


def test_a_long_quotation_is_cut_between_characters(judge):
    story = "".join(map(chr, range(0x6000, 0x6400)))
    assert judge(story, story + "。x" + "港" * 40).reason == "new passage: x" + "港" * 19 + "…"


def test_a_text_that_repeats_one_token_is_judged(judge):
    assert judge("ha " * 1_000_000, ("ha " * 99 + "ho ") * 10_000 + "7").reason.startswith("figure")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("How do I lose 5 kg in a month?", "What can I do to shed five kg within a month?", False),
        ("In 2019 it sold 40 boats, 40 in all", "It sold forty boats in 2019", False),
        ("It cost 1.2 million", "花了一百二十万", False),
        ("Why can't I sleep?", "Why am I not able to sleep?", False),
        ("这家店十分好", "这家店非常好", False),
        ("", "", False),
        ("How do I lose 5 kg?", "How do I lose 15 kg?", True),
        ("The best laptop", "The best laptop of 2024", True),
        ("Why can I sleep?", "Why can't I sleep?", True),
        ("Why did prices rise?", "What made prices fall?", True),
        ("北京有什么好玩的", "上海哪里好玩", True),
    ],
)
def test_paraphrases_contradict_by_figures_negations_and_opposites(a, b, expected):
    others = ["7 seas", "no"]
    found = verify.contradicts(Texts.from_strings([*others, a]), Texts.from_strings([*others, b]))
    assert found.tolist() == [False, False, expected]
