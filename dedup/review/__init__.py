"""What an analyst does with a store: read its statistics, watch it, tune it and roll it back."""
