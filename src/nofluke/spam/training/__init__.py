"""Fitting, saving and updating a filter."""
