"""The examples, against the real LangChain and LlamaIndex."""

import runpy
import socket
from pathlib import Path

import pytest

import dedup

EXAMPLES = Path(__file__).parents[1] / "examples"
PASSAGES = [
    "A forgotten password can be replaced through the link under the sign-in form.",
    "A missing invoice can be downloaded again from the billing page of your account.",
    "If that does not help, write to support and quote your customer number.",
    "To reset the router, hold the button on the back until the light turns amber.",
]
each_example = pytest.mark.parametrize("name", ["with_langchain.py", "with_llamaindex.py"])


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    for owner, name in (socket, "getaddrinfo"), (socket.socket, "connect"):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("The example went to the network"))


@each_example
def test_the_example_prints_each_passage_once(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert sorted(capsys.readouterr().out.splitlines()) == PASSAGES


@each_example
def test_the_index_holds_kept_pages_only_and_follows_updates(name, tmp_path, monkeypatch):
    monkeypatch.setattr(dedup, "unique", lambda hits, k: hits)
    search = runpy.run_path(str(EXAMPLES / name))["offline_search"](tmp_path / "store")
    search.add([{"id": "a", "text": "Open on Monday."}, {"id": "b", "text": "OPEN ON MONDAY"}])
    assert search.ask("When?") == ["Open on Monday."]
    search.add([{"id": "a", "text": "Closed all week."}])
    assert sorted(search.ask("When?")) == ["Closed all week.", "OPEN ON MONDAY"]


def test_langchains_scored_pairs_come_back_whole():
    from langchain_core.documents import Document

    hits = [(Document(text), 0.5) for text in ("Open on Monday.", "open on monday", "Closed all week.")]
    assert dedup.unique(hits) == [hits[0], hits[2]]


def test_llamaindexs_nodes_bring_their_embeddings():
    from llama_index.core.schema import NodeWithScore, TextNode

    nodes = [TextNode(text="a cat", embedding=[1, 0]), TextNode(text="a feline", embedding=[1, 0]), TextNode(text="x")]
    hits = [NodeWithScore(node=node) for node in nodes]
    assert dedup.unique(nodes) == [nodes[0], nodes[2]]
    assert dedup.unique(hits) == [hits[0], hits[2]]
