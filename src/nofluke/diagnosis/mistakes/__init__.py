"""Error analysis by hand: export the mistakes, tag them, tally the tags."""
