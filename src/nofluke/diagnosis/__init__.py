"""What should I do next? Thresholds, curves, slices and mistakes, and one report of them all."""
