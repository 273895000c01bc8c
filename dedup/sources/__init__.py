"""Files and data in memory, as batches of documents."""

from dedup.sources.batch import Batch, Reading
from dedup.sources.days import parse_day
from dedup.sources.paths import files
from dedup.sources.reader import read
from dedup.sources.tables import read_ids, read_table

__all__ = ["Batch", "Reading", "files", "parse_day", "read", "read_ids", "read_table"]
