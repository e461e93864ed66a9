"""Which rows train and which are tested: random folds, time order, or a user's own splits."""
