"""Adapters between an `Episode` and other programs."""
