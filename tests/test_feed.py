import re
from collections import Counter
from datetime import date, timedelta

import polars as pl
import pytest

from dedup.demo.feed import generate, labelled_pairs

START = date(2026, 3, 1)
TRUE_COPIES = ["repeat", "reprint", "excerpt"]
TOKEN = re.compile(r"[\u4e00-\u9fff]|\d+(?:\.\d+)?|[a-z]+")
HAN = re.compile(r"[\u4e00-\u9fff]")


@pytest.fixture(scope="module")
def feed():
    return generate(days=10, start=START)


def tokens(text):
    return TOKEN.findall(text.lower())


def runs(text):
    words = tokens(text)
    return list(zip(words, words[1:], words[2:], strict=False))


def coverage(own_runs, other_runs):
    covered = {start + step for start, run in enumerate(own_runs) if run in other_runs for step in range(3)}
    return len(covered) / (len(own_runs) + 2)


def copies(feed, kind):
    texts = dict(feed.select("id", "text").rows())
    pairs = [(texts[source], text) for source, text in feed.filter(kind=kind).select("copy_of", "text").rows()]
    assert pairs
    return pairs


def changes(original, copy):
    return [(old, new) for old, new in zip(tokens(original), tokens(copy), strict=True) if old != new]


def articles(feed, language):
    return feed.filter(~pl.col("url").str.contains("/comments/"), kind="original", language=language)["text"]


def test_the_seed_decides_the_feed_and_a_longer_feed_extends_a_shorter(feed):
    assert generate(days=2, start=START).equals(feed.head(400))
    assert not generate(days=2, seed=2, start=START).equals(feed.head(400))


def test_the_feed_ends_yesterday_by_default():
    assert generate(days=3, per_day=1)["date"].to_list() == [date.today() - timedelta(back) for back in (3, 2, 1)]


@pytest.mark.parametrize("per_day", [0, 1, 2, 5, 9, 13, 30])
def test_small_feeds_have_the_size_asked_for(per_day):
    for seed in range(3):
        assert generate(days=6, per_day=per_day, seed=seed).height == 6 * per_day


def test_every_document_is_marked_as_invented(feed):
    assert feed.columns == ["id", "date", "source", "language", "url", "text", "synthetic", "kind", "copy_of"]
    assert feed["synthetic"].all()
    assert feed["url"].str.contains(r"^https://[a-z-]+\.example/").all()
    assert feed["id"].is_unique().all()
    assert not feed["text"].str.contains(r"[{}<>|]").any()


def test_articles_have_the_length_of_news(feed):
    assert all(120 <= len(text.split()) <= 220 for text in articles(feed, "en"))
    assert all(250 <= len(HAN.findall(text)) <= 450 for text in articles(feed, "zh"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_original_articles_share_little(feed, language):
    all_runs = [runs(text) for text in articles(feed, language)[:150]]
    earlier = [set(each) for each in all_runs]
    assert max(coverage(own, other) for n, own in enumerate(all_runs) for other in earlier[:n]) < 0.35


def test_a_copy_follows_its_original_within_three_days(feed):
    arrived = {}
    for row in feed.iter_rows(named=True):
        if row["kind"] == "original":
            assert row["copy_of"] is None
            arrived[row["id"]] = row["date"]
        else:
            assert (row["date"] - arrived[row["copy_of"]]).days <= 3


def test_every_day_has_the_same_mix(feed):
    mix = {"original": 134, "repeat": 10, "reprint": 12, "excerpt": 8, "figure": 24, "rewrite": 8, "reversed": 4}
    assert [Counter(day["kind"]) for day in feed.partition_by("date")] == [mix] * 10


def test_one_story_in_five_days_goes_viral(feed):
    clusters = feed.filter(pl.col("kind").is_in(TRUE_COPIES)).group_by("copy_of")
    viral = clusters.agg(pl.len(), days=pl.col("date").n_unique()).filter(pl.col("len") > 10)
    assert viral["days"].to_list() == [4, 4]
    assert viral["len"].is_between(12, 40).all()


def test_a_repeat_differs_only_in_case_and_spacing(feed):
    for original, copy in copies(feed, "repeat"):
        assert copy != original
        assert "".join(copy.lower().split()) == "".join(original.lower().split())


def test_a_reprint_changes_a_few_words_and_no_figure(feed):
    for original, copy in copies(feed, "reprint"):
        assert tokens(copy) != tokens(original)
        assert coverage(runs(copy), set(runs(original))) > 0.9
        assert re.findall(r"\d+", copy) == re.findall(r"\d+", original)


def test_an_excerpt_is_a_long_passage_of_whole_sentences(feed):
    for original, copy in copies(feed, "excerpt"):
        assert original[: original.index(copy)].endswith(("\n", ". ", "。"))
        assert copy.endswith((".", "。"))
        assert len(copy.split()) >= 45 or len(HAN.findall(copy)) >= 110


def test_a_rewrite_is_related_but_far_from_a_copy(feed):
    assert all(0.45 < coverage(runs(copy), set(runs(original))) < 0.8 for original, copy in copies(feed, "rewrite"))


def test_an_update_changes_exactly_one_figure(feed):
    for original, copy in copies(feed, "figure"):
        [(old, new)] = changes(original, copy)
        assert float(old) != float(new)


def test_a_reversal_changes_only_the_direction(feed):
    opposites = [{"rose", "fell"}, {"增", "下"}, {"长", "降"}]
    for original, copy in copies(feed, "reversed"):
        assert copy != original
        assert all({old, new} in opposites for old, new in changes(original, copy))


def test_only_true_copies_repeat_an_earlier_text(feed):
    assert feed.filter(~pl.col("kind").is_in(TRUE_COPIES))["text"].is_unique().all()


def test_pairs_are_labelled_by_kind(feed):
    pairs = labelled_pairs(feed)
    texts, kinds = dict(feed.select("id", "text").rows()), dict(feed.select("id", "kind").rows())
    assert pairs.columns == ["id_a", "id_b", "text_a", "text_b", "label"]
    assert all((texts[a], texts[b]) == (text_a, text_b) for a, b, text_a, text_b, _ in pairs.rows())
    assert {(kinds[b], label) for b, label in pairs.select("id_b", "label").rows()} == {
        *((kind, 1) for kind in TRUE_COPIES),
        *((kind, 0) for kind in ("figure", "reversed", "rewrite", "original")),
    }
    assert pairs["label"].sum() == 300
