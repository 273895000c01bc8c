"""The one error that callers are meant to handle."""


class DedupError(Exception):
    """Bad input, settings or store. The message names the cause and the remedy, and nothing was changed."""
