"""What mail delivery needs. It starts once a message, so it imports nothing heavy."""
