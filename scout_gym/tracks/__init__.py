"""Sibling benchmarks on the same simulator, and the run folder of independent items that they share."""
