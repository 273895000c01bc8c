"""The same URL under another id. Pages change, so this only proposes and the text decides."""

from dedup.index.table import Shape, pack_all
from dedup.layers.layer import Documents, Keys


class Url:
    name = "url"
    shape = Shape()

    def keys(self, documents: Documents) -> Keys:
        places = (documents.urls.astype(bool) & documents.tokens.words.astype(bool)).nonzero()[0]
        return Keys(pack_all(documents.urls[places], documents.first + places))
