"""Training the `vision` detector on `train` homes. Needs torch."""
