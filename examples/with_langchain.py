"""Index each page once, and answer with passages that differ. Needs langchain-core, and no network."""

import tempfile
from pathlib import Path
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

import dedup


class Search:
    def __init__(self, store: dedup.Store, embeddings: Embeddings) -> None:
        self.store, self.vectors = store, InMemoryVectorStore(embeddings)
        self.change = 0  # With a vector store that lasts, save these two beside it.
        self.passages: dict[str, list[str]] = {}
        # Fetch more than is wanted, since some will be repeats.
        self.retriever = self.vectors.as_retriever(search_kwargs={"k": 20}) | (lambda hits: dedup.unique(hits, k=5))

    def add(self, pages: Any) -> None:
        """Embed only what is new. The change feed also covers updates, and copies that take a keeper's place."""
        change = self.store.ingest(pages).change
        for page in self.store.changes(since=self.change).iter_rows(named=True):
            if page["action"] == "remove":
                self.vectors.delete(self.passages.pop(page["id"]))
            else:
                passages = [Document(text, metadata={"page": page["id"]}) for text in page["text"].split("\n\n")]
                self.passages[page["id"]] = self.vectors.add_documents(passages)
        self.change = change

    def ask(self, question: str) -> list[str]:
        return [hit.page_content for hit in self.retriever.invoke(question)]


def offline_search(folder: str | Path) -> Search:
    """These embeddings rank at random. Put your own model in their place."""
    return Search(dedup.Store(folder), DeterministicFakeEmbedding(size=64))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        search = offline_search(folder)
        search.add(Path(__file__).with_name("help_pages.jsonl"))
        print(*search.ask("How do I get help?"), sep="\n")
