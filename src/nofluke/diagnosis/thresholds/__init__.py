"""Choose a decision threshold, and say what to expect from it."""
