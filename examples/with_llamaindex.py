"""Index each page once, and answer with passages that differ. Needs llama-index-core, and no network."""

import tempfile
from pathlib import Path
from typing import Any

from llama_index.core import MockEmbedding, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

import dedup


class Unique(BaseNodePostprocessor):
    """Also fits a query engine: `index.as_query_engine(node_postprocessors=[Unique(k=5)])`."""

    k: int

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return dedup.unique(nodes, self.k)


class Search:
    def __init__(self, store: dedup.Store, embeddings: BaseEmbedding) -> None:
        self.store, self.index = store, VectorStoreIndex([], embed_model=embeddings)
        self.change = 0  # With an index that lasts, save this beside it.

    def add(self, pages: Any) -> None:
        """Embed only what is new. The change feed also covers updates, and copies that take a keeper's place."""
        change = self.store.ingest(pages).change
        for page in self.store.changes(since=self.change).iter_rows(named=True):
            if page["action"] == "remove":
                self.index.delete_ref_doc(page["id"], delete_from_docstore=True)
            else:
                source = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=page["id"])}
                passages = [TextNode(text=text, relationships=source) for text in page["text"].split("\n\n")]
                self.index.insert_nodes(passages)
        self.change = change

    def ask(self, question: str) -> list[str]:
        # Fetch more than is wanted, since some will be repeats.
        hits = self.index.as_retriever(similarity_top_k=20).retrieve(question)
        return [hit.text for hit in Unique(k=5).postprocess_nodes(hits)]


def offline_search(folder: str | Path) -> Search:
    """These embeddings rank every passage alike. Put your own model in their place."""
    return Search(dedup.Store(folder), MockEmbedding(embed_dim=8))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        search = offline_search(folder)
        search.add(Path(__file__).with_name("help_pages.jsonl"))
        print(*search.ask("How do I get help?"), sep="\n")
