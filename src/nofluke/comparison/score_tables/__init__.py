"""A user's table of scores, wide or long: which columns are models, and what a row is."""
