"""Defaults that the library and the command line share."""

VOCABULARY = 20_000
MAX_FPR = 0.005
MARGIN = 0.0002
