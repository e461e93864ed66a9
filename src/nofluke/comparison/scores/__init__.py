"""`compare_scores`: scores by fold or seed that were computed elsewhere."""
