"""Files and data in memory, as batches of documents."""

from dedup.sources.batch import Batch, Reading
from dedup.sources.days import parse_day
from dedup.sources.paths import files
from dedup.sources.reader import read

__all__ = ["Batch", "Reading", "files", "parse_day", "read"]
