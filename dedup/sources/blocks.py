"""A text file, perhaps compressed, as blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import webencodings

from dedup.errors import DedupError
from dedup.sources.bad_rows import NAME_ENCODING, NOT_UTF8
from dedup.sources.batch import BATCH_BYTES, MAX_DOCUMENT_BYTES
from dedup.sources.paths import COMPRESSIONS

# Small enough to stay in the processor's cache, and to give the GIL up often.
CHUNK_BYTES = 64 << 10
BLOCK_BYTES = BATCH_BYTES - CHUNK_BYTES
# A row has other columns too, and JSON's escapes can triple a text.
MAX_ROW_BYTES = 8 * MAX_DOCUMENT_BYTES


class Block(NamedTuple):
    data: bytes
    done: float
    last: bool


def read_blocks(path: Path, encoding: str | None) -> Iterator[Block]:
    """Invalid bytes pass through, so that the row which holds them can be named or set aside."""
    held: list[bytes] = []
    length = 0
    for chunk, done in _utf8_chunks(path, encoding):
        length += len(chunk)
        # A carriage return at the very end may be half of a line end.
        cut = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if length > BLOCK_BYTES else 0
        if cut:
            yield Block(b"".join([*held, chunk[:cut]]), done, last=False)
            held, length = [], len(chunk) - cut
        held.append(chunk[cut:])
        if length > MAX_ROW_BYTES:
            raise DedupError(f"{path}: a line is over the limit of {MAX_ROW_BYTES >> 20} MB. Put one row on each line.")
    yield Block(b"".join(held), 1.0, last=True)


def count_lines(data: bytes, start: int = 0, stop: int | None = None) -> int:
    codes = np.frombuffer(data, np.uint8)[start:stop]
    return int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))


def read_chunks(path: Path, encoding: str | None) -> Iterator[tuple[str, float]]:
    """The text in small pieces, each with the share of the file read so far. Invalid bytes become surrogates."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    yield from ((decoder.decode(chunk), done) for chunk, done in _utf8_chunks(path, encoding))
    yield decoder.decode(b"", final=True), 1.0


def _utf8_chunks(path: Path, encoding: str | None) -> Iterator[tuple[bytes, float]]:
    if encoding and webencodings.lookup(encoding) is None:
        raise DedupError(f"Unknown encoding {encoding!r}. Give --encoding a name such as gbk, big5 or windows-1252.")
    chunks = _raw_chunks(path)
    first, share = next(chunks)
    decoder = webencodings.IncrementalDecoder(encoding or "utf-8", errors="surrogateescape")
    line = 1
    for chunk, done in chain([(first, share)], chunks):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            raise DedupError(f"{path}, line {line}: {NOT_UTF8}. {NAME_ENCODING}.") from error
        if decoder.encoding is webencodings.UTF8:
            # Already what the parsers take: decoding and encoding the rest would cost as much as parsing it.
            yield first.removeprefix(codecs.BOM_UTF8), done
            yield from chunks
            return
        line += text.count("\n")
        yield text.encode(errors="surrogateescape"), done


def _raw_chunks(path: Path) -> Iterator[tuple[bytes, float]]:
    """The last chunk is empty."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    with path.open("rb") as file:
        size = path.stat().st_size or 1
        stream = pa.CompressedInputStream(file, compression) if compression else file
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk, min(file.tell() / size, 1.0)
    yield b"", 1.0
