"""The one path from models and data to scores: an `Experiment` makes a `Run`."""
