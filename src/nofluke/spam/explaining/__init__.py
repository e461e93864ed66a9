"""Which words and cues decided a message."""
