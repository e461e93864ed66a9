"""One report of every part, led by what to do next."""
