"""The prediction record, its scores, and the influence of each row on them."""
