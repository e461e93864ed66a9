"""`compare_predictions`: trained models on one test set."""
