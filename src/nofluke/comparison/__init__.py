"""Which model is better: comparisons, ablations and ranks."""
