"""From predictions and a metric to estimates, paired tests and verdicts."""
