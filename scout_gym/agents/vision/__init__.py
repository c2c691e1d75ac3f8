"""The `vision` baseline."""
