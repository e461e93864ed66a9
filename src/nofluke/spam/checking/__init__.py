"""Whether a filter still keeps the error rates that training estimated."""
