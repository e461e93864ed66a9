"""Fitting, updating and studying a filter."""
