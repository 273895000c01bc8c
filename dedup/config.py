"""The settings, with their defaults and limits. A setting is named `section.key`."""

import difflib
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from dedup.errors import DedupError

PRESETS: dict[str, dict[str, Any]] = {
    "recall": {"simhash.max_distance": 5, "minhash.threshold": 0.6, "verify.min_coverage": 0.85},
    "balanced": {"simhash.max_distance": 3, "minhash.threshold": 0.7, "verify.min_coverage": 0.9},
    "precision": {"simhash.max_distance": 2, "minhash.threshold": 0.8, "verify.min_coverage": 0.95},
}


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Hash(Section):
    seed: int = _setting(0, "Seed of every fingerprint", ge=0, lt=2**32)
    weights: str = _setting(
        "", "Document frequencies for TF-IDF, as `dedup config fit` writes them", pattern="^([0-9a-f]{8})*$"
    )


class Exact(Section):
    enabled: bool = _setting(True, "Match the same content, up to case, width, spacing and punctuation")
    urls: bool = _setting(True, "Verify documents that share a URL")


class SimHash(Section):
    enabled: bool = _setting(True, "Propose lightly edited long texts")
    bits: int = _setting(64, "Fingerprint size: 64 or 128")
    max_distance: int = _setting(3, "Most bits in which a candidate may differ", ge=0, le=31)
    blocks: int = _setting(0, "Index blocks; 0 takes as many as the distance needs", ge=0, le=32)

    @property
    def block_count(self) -> int:
        return self.blocks or max(4, self.max_distance + 1)

    @model_validator(mode="after")
    def _consistent(self) -> SimHash:
        if self.bits not in (64, 128):
            raise ValueError(f"simhash.bits is {self.bits}. Use 64 or 128")
        if self.max_distance >= self.block_count:
            raise ValueError(
                f"{self.blocks} blocks are only sure to find distances up to {self.blocks - 1}, not "
                f"{self.max_distance}. Set simhash.blocks to {self.max_distance + 1} or more, or to 0 for automatic"
            )
        return self


class MinHash(Section):
    enabled: bool = _setting(True, "Propose near copies among short texts")
    threshold: float = _setting(0.7, "Jaccard similarity that the bands are chosen to find", gt=0, le=1)
    ngram: int = _setting(2, "Tokens in a shingle", ge=1, le=8)
    permutations: int = _setting(64, "Length of a signature", ge=16, le=256)


class Short(Section):
    max_words: int = _setting(60, "In a text below this length, any change inside it counts", ge=0, le=1000)
    min_words: int = _setting(4, "A text below this length only matches exactly", ge=1, le=1000)


class Chunks(Section):
    enabled: bool = _setting(True, "Propose excerpts, rewrites and copies inside other boilerplate")
    size: int = _setting(500, "UTF-8 bytes in a chunk: 500 are about 85 words or 165 Han characters", ge=100, le=10_000)
    overlap: int = _setting(50, "Bytes that a chunk shares with the next", ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> Chunks:
        if 2 * self.overlap > self.size:
            raise ValueError(f"chunks.overlap is {self.overlap}. Keep it to half of chunks.size ({self.size}) or less")
        return self


class Bloom(Section):
    capacity: int = _setting(1000, "Fewest keys that a gate is sized for; it grows with its segment", ge=1, le=10**8)
    error_rate: float = _setting(0.001, "Most false positives that a gate lets through", ge=1e-6, le=0.2)


class Verify(Section):
    min_coverage: float = _setting(0.9, "Coverage from which a document is a duplicate", gt=0, le=1)
    related_coverage: float = _setting(0.4, "Coverage from which a kept long text is linked", gt=0, le=1)
    related_short_coverage: float = _setting(0.7, "The same for a short text", gt=0, le=1)
    min_excerpt_words: int = _setting(30, "Shortest text that can be dropped as part of a longer one", ge=8, le=1000)
    guards: bool = _setting(True, "Keep a text whose figures, negations, directions, names or passages differ")


class Monitor(Section):
    enabled: bool = _setting(True, "Look for spikes and large clusters after each ingest")
    spike: float = _setting(0.2, "Least relative rise of the duplicate rate that is a spike", gt=0)
    large_cluster: int = _setting(10, "A cluster of more documents than this is large", ge=2)
    auto_rollback: bool = _setting(True, "Roll a change back when it is the cause of a spike")


class Semantic(Section):
    model: str = _setting("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Model name or folder")
    column: str = _setting("", "A column of your own vectors, used instead of a model")
    action: Literal["link", "drop"] = _setting("link", "What a match does")
    threshold: float = _setting(0.9, "Cosine from which a match is linked", gt=0, le=1)
    drop_threshold: float = _setting(0.95, "Cosine from which a match is dropped, if the action is drop", gt=0, le=1)


class Store(Section):
    texts: bool = _setting(True, "Keep the texts; false keeps fingerprints only. Chosen when the store is made")
    shards: int = _setting(1, "Parts of the index that can be searched side by side", ge=1, le=64)


class Config(Section):
    hash: Hash = Field(default_factory=Hash)
    exact: Exact = Field(default_factory=Exact)
    simhash: SimHash = Field(default_factory=SimHash)
    minhash: MinHash = Field(default_factory=MinHash)
    short: Short = Field(default_factory=Short)
    chunks: Chunks = Field(default_factory=Chunks)
    bloom: Bloom = Field(default_factory=Bloom)
    verify: Verify = Field(default_factory=Verify)
    monitor: Monitor = Field(default_factory=Monitor)
    semantic: Semantic = Field(default_factory=Semantic)
    store: Store = Field(default_factory=Store)

    @model_validator(mode="after")
    def _has_a_layer(self) -> Config:
        with_texts = self.store.texts and (self.minhash.enabled or self.chunks.enabled)
        if not (self.exact.enabled or self.simhash.enabled or with_texts):
            raise ValueError("Every layer is off, so nothing could match. Leave one on, such as exact.enabled")
        return self

    def flat(self) -> dict[str, Any]:
        return _flattened(self.model_dump())

    def descriptions(self) -> dict[str, str]:
        fields = ((name, type(section).model_fields) for name, section in self)
        return {f"{name}.{key}": field.description or "" for name, own in fields for key, field in own.items()}

    def changed(self, settings: Mapping[str, Any] | None) -> Config:
        """A copy with other values, which may be given as text. The key `preset` names a set of them."""
        settings = _flattened(settings or {})
        preset = settings.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise DedupError(f"There is no preset {preset!r}. Use one of {', '.join(PRESETS)}.")
        values, known = self.model_dump(), self.flat()
        for name, value in (PRESETS.get(preset, {}) | settings).items():
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                raise DedupError(f"There is no setting {name!r}. " + (f"Did you mean {close[0]}?" if close else _SEE))
            section, key = name.split(".")
            values[section][key] = value
        try:
            return Config.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == "value_error":
                raise DedupError(f"{fault['ctx']['error']}.") from None
            raise DedupError(
                f"{'.'.join(map(str, fault['loc']))} cannot be {fault['input']!r}. {fault['msg']}."
            ) from None

    def diff(self, other: Config) -> dict[str, tuple[Any, Any]]:
        """The settings that differ, each with its value here and there."""
        theirs = other.flat()
        return {name: (value, theirs[name]) for name, value in self.flat().items() if value != theirs[name]}

    def judges_like(self, other: Config) -> bool:
        """Whether the two give every document the same verdict."""
        return all(name.startswith(("monitor.", "bloom.", "store.shards")) for name in self.diff(other))

    def indexes_like(self, other: Config) -> bool:
        """Whether an index made under one configuration serves the other."""

        def recipe(c: Config) -> tuple[object, ...]:
            simhash = c.simhash.enabled, c.simhash.bits, c.simhash.block_count
            return c.hash, c.exact, simhash, c.minhash, c.short, c.chunks, c.bloom, c.verify.min_excerpt_words

        return recipe(self) == recipe(other)


def _flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= {f"{name}.{key}": own for key, own in value.items()} if isinstance(value, Mapping) else {name: value}
    return flat


_SEE = "`dedup config show` lists them."
