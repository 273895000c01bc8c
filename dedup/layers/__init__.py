"""The layers, which propose candidates. Each turns documents into index keys."""
