"""The nightly pass: embeddings, a vector index, and links or drops by meaning."""
