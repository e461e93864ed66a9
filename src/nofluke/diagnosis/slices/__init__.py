"""Find where the errors gather."""
