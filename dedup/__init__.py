"""Incremental de-duplication of text that never drops what is different."""
