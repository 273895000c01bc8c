import re
from random import Random

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

import dedup
from dedup.config import Config
from dedup.demo import feed as demo
from dedup.review.tuning import tune
from dedup.semantic import embedder

LEXICAL = ("simhash", "minhash", "coverage")


@pytest.fixture(scope="module")
def pairs():
    """Long and short texts, with weights and some wrong labels."""
    random, long = Random(0), demo.labelled_pairs(demo.generate(3, seed=4)).select("text_a", "text_b", "label")
    short = long.with_columns(pl.col("text_a").str.slice(0, 120), pl.col("text_b").str.slice(0, 112))
    frame = pl.concat([long, short])
    labels = [label if random.random() < 0.9 else 1 - label for label in frame["label"]]
    return frame.with_columns(label=pl.Series(labels), weight=pl.Series([random.uniform(1, 9) for _ in labels]))


@pytest.fixture(scope="module")
def tuning(pairs):
    return tune(pairs, semantic=False)


@pytest.fixture
def file(pairs, tmp_path):
    pairs.write_csv(tmp_path / "pairs.csv")
    return tmp_path / "pairs.csv"


@pytest.mark.parametrize("name", LEXICAL)
def test_curves_equal_scikit_learns(tuning, name):
    signal, frame = tuning.signals[name], tuning.pairs
    sign = 1 if signal.higher_is_closer else -1
    labels, scores = frame["label"] == "duplicate", sign * frame[name]
    precision, recall, thresholds = precision_recall_curve(labels, scores, sample_weight=frame["weight"])
    ours = [(sign * point.threshold, point.precision, point.recall) for point in signal.curve[::-1]]
    np.testing.assert_allclose(ours, np.stack([thresholds, precision[:-1], recall[:-1]], axis=1))
    assert signal.best.f1 == pytest.approx((2 * precision * recall / (precision + recall)).max())
    assert signal.recall_first.recall >= max(0.95, signal.best.recall)
    assert signal.precision_first.precision >= signal.best.precision


def test_intervals_are_wilsons_and_unequal_weights_widen_them(pairs, tuning):
    point = tune(pairs.drop("weight"), semantic=False).signals["coverage"].curve[-1]
    wilson = binomtest(int(point.tp), len(pairs)).proportion_ci(method="wilson")
    assert point.precision_interval == pytest.approx(wilson, abs=1e-4)
    assert point.f1_interval[0] < point.f1 < point.f1_interval[1]
    assert np.diff(tuning.signals["coverage"].curve[-1].precision_interval) > np.diff(point.precision_interval)


@pytest.mark.parametrize("name", LEXICAL)
def test_the_whole_curve_is_what_the_engine_does_with_each_pair(pairs, name):
    # One layer at a time, or the others would cover for it.
    off = {"simhash": ["minhash", "chunks"], "minhash": ["simhash", "chunks"], "coverage": ["simhash", "minhash"]}[name]
    config = Config().changed({f"{layer}.enabled": False for layer in off} | {"verify.guards": name == "coverage"})
    some = pairs.gather_every(11).drop("weight")
    signal = tune(some, config, semantic=False).signals[name]
    for point in signal.whole[1], signal.whole[len(signal.whole) // 2]:
        settings = config.changed({signal.setting: point.threshold}).flat()
        dropped = [dedup.run([a, b], settings=settings)["status"][1] == "duplicate" for a, b, _ in some.rows()]
        assert (point.tp, point.tp + point.fp) == (some.filter(dropped)["label"].sum(), sum(dropped))
    assert signal.whole[0].tp + signal.whole[0].fp < sum(dropped) < len(some)


def test_the_command_needs_no_store_and_follows_the_contract(command, file, tuning, tmp_path):
    signals = command("tune", file, "--json", "--no-semantic").json["signals"]
    assert tuple(signals) == LEXICAL
    assert signals["coverage"]["best"]["f1"] == pytest.approx(tuning.signals["coverage"].best.f1)
    assert {"threshold", "precision", "recall", "f1"} <= set(signals["simhash"]["curve"][0])
    assert not (tmp_path / "store").exists()


def test_a_point_is_applied_as_a_new_version(store, command, file, tuning):
    advised = tuning.signals["coverage"].advised["recall_first"]
    store.config.set({"verify.min_coverage": 1})
    assert "relative to these" in command("tune", file, "--no-semantic", "--apply", "coverage:recall-first").out
    assert 0.9 <= store.config.current().config.verify.min_coverage < 1
    assert command("tune", file, "--no-semantic", "--json").json["current"]["recall"] == pytest.approx(advised.recall)
    assert command("tune", file, "--no-semantic", "--apply", "coverage:worst").code == 2
    assert store.config.current().version == 3


def test_advice_allows_for_the_guards_and_moves_nothing_without_gain(feed):
    original = feed.report(0)
    others = [original, f"By Staff Reporter\n{original}", *(feed.report(0, figure) for figure in (7, 8, 9))]
    found = tune(pl.DataFrame({"text_a": original, "text_b": others, "label": [1, 1, 0, 0, 0]}), semantic=False)
    assert (found.current.f1, found.signals["coverage"].best.threshold) == (1, 1)
    assert [signal.advised["best"].threshold for signal in found.signals.values()] == [3, 0.7, 0.9]


def test_stored_labels_are_tuned_on_by_default(store, command):
    assert "dedup labels sample" in command("tune").err
    for id, label in ("c0-0", "duplicate"), ("u0-0", "different"), ("r0-1", "unsure"):
        command("labels", "set", "r0-0", id, label)
    found = command("tune", "--json", "--no-semantic").json
    assert (found["pairs"], found["current"]["f1"], found["signals"]["coverage"]["best"]["threshold"]) == (2, 1, 1)


def test_the_plot_loads_nothing_from_the_network(command, file, tmp_path):
    command("tune", file, "--no-semantic", "--plot", tmp_path / "curves.html", "--scores", tmp_path / "scores.csv")
    page = (tmp_path / "curves.html").read_text(encoding="utf-8")
    assert "verify.min_coverage" in page and not re.search(r"<script[^>]* src=", page)
    assert set(LEXICAL) < set(pl.read_csv(tmp_path / "scores.csv").columns)


def test_the_semantic_signal_is_the_cosine_and_guards_hold_back_its_drops(monkeypatch):
    vectors = {"how to install it": [1, 0], "steps to set it up": [0.8, 0.6], "how not to install it": [0.96, 0.28]}
    monkeypatch.setattr(embedder, "embed", lambda texts, model: np.array([vectors[text] for text in texts], np.float32))
    first, *others = vectors
    frame = pl.DataFrame({"text_a": first, "text_b": others, "label": [1, 0]})
    signal = tune(frame, Config().changed({"semantic.action": "drop"}), semantic=True).signals["semantic"]
    assert (signal.setting, [point.threshold for point in signal.curve]) == ("semantic.drop_threshold", [0.96, 0.8])
    assert (signal.curve[-1].precision, signal.whole[-1].precision) == (0.5, 1)


def test_a_model_that_cannot_be_loaded_costs_only_its_curve(pairs, monkeypatch, caplog):
    monkeypatch.setattr(embedder, "available", lambda: False)
    assert tuple(tune(pairs.head(50), semantic=True).signals) == LEXICAL
    assert "no semantic curve" in caplog.text


def test_blank_texts_match_nothing():
    frame = pl.DataFrame({"text_a": [None, "", "好", "???"], "text_b": [None, "x", "好", "?"], "label": [0, 0, 1, 0]})
    assert tune(frame, semantic=False).pairs["dropped"].to_list() == [False, False, True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,label\nx,y,1\n", "no column text_a"),
        ("text_a,text_b,label\nx,y,1\n", "both kinds"),
        ("text_a,text_b,label\n", "pairs"),
        ("text_a,text_b,label\nx,y,1\nx,z,2\n", "Pair 2 has the label '2'"),
        ("text_a,text_b,label,weight\nx,y,1,\nx,z,0,-1\n", "Pair 2 has the weight '-1'"),
    ],
)
def test_bad_pairs_get_one_message(command, tmp_path, content, message):
    (tmp_path / "pairs.csv").write_text(content)
    ran = command("tune", tmp_path / "pairs.csv")
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
