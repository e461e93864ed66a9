"""The types that every layer shares, and the readers that make them from a user's objects."""
