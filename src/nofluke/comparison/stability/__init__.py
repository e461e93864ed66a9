"""`Comparison.stability`: the same comparison on other seeds."""
