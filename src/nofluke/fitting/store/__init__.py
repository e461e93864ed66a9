"""A folder of finished fits, and the keys that say which fit each one is."""
