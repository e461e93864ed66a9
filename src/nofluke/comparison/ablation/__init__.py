"""`ablate`: variants of a model against the model itself."""
