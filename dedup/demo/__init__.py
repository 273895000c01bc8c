"""A synthetic news feed with known duplicates, for the demo and the tests."""
