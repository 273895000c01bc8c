"""With the real default model, and with small ones made on the spot."""

import json
import socket
import string

import numpy as np
import pytest
from typer.testing import CliRunner

import dedup
from dedup.cli import app
from dedup.config import Config
from dedup.errors import DedupError
from dedup.semantic import embedder
from dedup.semantic.guards import may_drop

MODEL = Config().semantic.model
REPORT = [
    "The town council met on Tuesday evening to talk about the future of the old harbour.",
    "Most members agreed that the sea wall must be repaired before the winter storms arrive.",
    "Fishermen told the meeting that their boats are often damaged by the waves.",
    "The mayor promised to ask the government for money to pay for the work.",
    "Shop owners hope that a safer harbour will bring more visitors to the town.",
    "The council will meet again next month to choose a building company.",
]


def make_model(folder, dimensions, seed):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters])}
    torch.manual_seed(seed)
    shape = {"hidden_size": dimensions, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **shape)).save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    embedder._load.cache_clear()
    return str(folder)


def test_the_real_model_links_two_ways_to_ask(tmp_path, outcome):
    store = dedup.Store(tmp_path)
    texts = {"how": "如何安装 Python", "steps": "Python 安装步骤", "weather": "明天北京的天气怎么样"}
    store.ingest([{"id": id, "text": text} for id, text in texts.items()])
    result = CliRunner().invoke(app, ["semantic", "--store", str(tmp_path), "--json"])
    assert json.loads(result.stdout)["embedded"] == 3
    assert outcome(store) == {"steps": "~how"}


def test_a_long_text_is_read_to_its_end():
    opening = " ".join(REPORT * 2)
    ending = " Bake the cake for an hour, and then cover it with chocolate and fresh berries." * 12
    vectors = embedder.embed([opening, opening + ending, ending, "\ud800", ""], MODEL)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] < 0.9
    assert vectors[1] @ vectors[2] > 0.6 > vectors[0] @ vectors[2]


@pytest.mark.parametrize(
    ("last", "dropped"),
    [
        ("The council will meet again next month to pick a construction firm.", True),
        ("The council will also look into the theft of the harbour funds.", False),
    ],
)
def test_a_long_text_is_dropped_only_if_each_sentence_is_matched(last, dropped):
    text, keeper = " ".join([*REPORT[:-1], last]), " ".join(REPORT)
    assert np.prod(embedder.embed([text, keeper], MODEL), axis=0).sum() > 0.95
    assert may_drop(text, keeper, Config()) == dropped


def test_a_cached_model_needs_no_network(monkeypatch):
    before, asked = embedder.embed(["hello"], MODEL), []
    embedder._load.cache_clear()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *where, **_: asked.append(where))
    assert embedder.embed(["hello"], MODEL) == pytest.approx(before)
    assert not asked


def test_two_models_vectors_never_meet(tmp_path, question):
    first, second = make_model(tmp_path / "first", 768, 1), make_model(tmp_path / "second", 768, 2)
    store = dedup.Store(tmp_path / "store", settings={"semantic.model": first})
    store.ingest([{"id": id, "text": question(id)} for id in "ab"])
    assert store.semantic().embedded == 2
    store.config.set({"semantic.model": second})
    assert store.semantic().embedded == 2
    store.config.rollback()
    assert store.semantic().embedded == 0
    make_model(tmp_path / "first", 768, 3)
    store.ingest([{"id": "c", "text": question("c")}])
    assert store.semantic().embedded == 3


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(DedupError, match="Cannot load the model"):
        embedder.embed(["hello"], str(tmp_path))
    with pytest.raises(DedupError, match="no model folder"):
        embedder.embed(["hello"], str(tmp_path / "absent"))


def test_without_the_extra_it_says_what_to_install(store, monkeypatch):
    monkeypatch.setattr(embedder, "find_spec", lambda name: None)
    with pytest.raises(DedupError, match=r"pip install '.\[semantic\]'"):
        store.semantic()
