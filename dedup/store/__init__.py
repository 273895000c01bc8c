"""The store: a log of events and an index in immutable files, and the DuckDB catalog that names them."""
