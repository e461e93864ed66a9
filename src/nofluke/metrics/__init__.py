"""Scores of predictions, and the influence of each row on them."""
