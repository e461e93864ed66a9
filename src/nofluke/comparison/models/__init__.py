"""`compare`: fit models on shared splits, test every pair, and recommend one."""
