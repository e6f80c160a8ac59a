"""Training batches, drawn from a feature store."""
