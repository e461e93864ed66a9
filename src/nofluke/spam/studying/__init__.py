"""What helps on the user's own mail, and what the filter still gets wrong."""
