"""A detector for RGB alone: a small network that knows the model library."""
