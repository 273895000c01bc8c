"""What requests and answers hold. The OpenAPI page is made from these."""

from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from dedup.sources.batch import BATCH_ROWS
from dedup.sources.values import EXACT_IN_FLOAT, text_of

MOST_BODY_BYTES = 32 << 20
MOST_HITS = 1000
# Each field becomes a column, with a cell for every document of the commit.
MOST_FIELDS = 256


def _id(value: Any) -> str:
    if type(value) is int or (type(value) is float and abs(value) < EXACT_IN_FLOAT):
        value = text_of(value)
    if not isinstance(value, str) or not value.strip():
        raise ValueError("Give a whole number, or text that is not blank")
    return value.strip()


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Check(BaseModel):
    text: str | None


class Document(BaseModel):
    """Other fields are stored as columns. `date` names the partition, and `url` proposes candidates."""

    model_config = ConfigDict(extra="allow")
    id: Annotated[str, BeforeValidator(_id, json_schema_input_type=str | int)]
    text: str | None


class Documents(Body):
    documents: list[Document] = Field(max_length=BATCH_ROWS, examples=[[{"id": "a", "text": "Rates rose today."}]])
    update: bool = Field(False, description="Take every changed text as an update, even a stale or unrelated one")

    @field_validator("documents")
    @classmethod
    def _fit_for_columns(cls, documents: list[Document]) -> list[Document]:
        names = set(chain.from_iterable(document.model_extra or () for document in documents))
        if len(names) > MOST_FIELDS:
            raise ValueError(f"There are over {MOST_FIELDS} different fields. Put the rare ones inside one object")
        for name in names:
            if not name or min(name) < " ":
                raise ValueError(f"{name!r:.60} cannot name a column. Use a name without control characters")
        return documents


class Hits(Body):
    hits: list[Any] = Field(max_length=MOST_HITS, description="Strings or objects, best first", examples=[["a", "A."]])
    k: int | None = Field(None, description="How many to return at most")
    key: str | None = Field(None, description="Where an object's text is, such as payload.text")
    embeddings: list[Any] | str | Literal[False] | None = Field(
        None, description="A vector for each hit, or where an object's is; false to compare the wording alone"
    )
    threshold: float | None = Field(None, description="The cosine from which a hit is dropped")


class Checked(BaseModel):
    status: Literal["kept", "duplicate", "empty"]
    duplicate_of: str | None
    related_to: str | None
    layer: str | None
    score: float | None
    reason: str | None


class Judged(Checked):
    id: str
    status: Literal["kept", "duplicate", "empty", "stale"]  # type: ignore[assignment]


class Stored(BaseModel):
    change: int
    documents: list[Judged]


class Removed(BaseModel):
    change: int
    id: str


class Repeat(BaseModel):
    rank: int
    duplicate_of: int
    layer: str
    score: float
    reason: str


class Best(BaseModel):
    hits: list[Any]
    dropped: list[Repeat]


class Refusal(BaseModel):
    detail: str
