"""Scores against the training size, or against one parameter."""
