"""`rank`: models over many data sets."""
