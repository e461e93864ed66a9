"""From models and data to predictions: splits, seeds, executors and the store."""
