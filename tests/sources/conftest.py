import pytest

from dedup.errors import DedupError
from dedup.sources import Reading, read


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def values():
    """One of the batches' arrays, or their rows, as a list over the whole source."""

    def collect(source, field="texts", **reading):
        return [value for batch in read(source, Reading(**reading)) for value in getattr(batch, field).to_pylist()]

    return collect


@pytest.fixture
def refusal():
    def message(source, **reading):
        with pytest.raises(DedupError) as caught:
            list(read(source, Reading(**reading)))
        return str(caught.value)

    return message


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("dedup.sources.blocks.CHUNK_BYTES", 64)
    monkeypatch.setattr("dedup.sources.blocks.BLOCK_BYTES", 256)
