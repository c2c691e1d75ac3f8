"""What is timed. Each module is imported only in its own process."""
