"""Numbers in, numbers out: tests, intervals, multiplicity and tails."""
