"""From models and splits to predictions."""
