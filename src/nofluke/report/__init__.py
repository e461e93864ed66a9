"""Results describe themselves as blocks, and this package alone renders and escapes them."""
