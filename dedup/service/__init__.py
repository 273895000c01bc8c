"""A store over HTTP."""
