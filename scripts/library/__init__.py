"""Builds the model library that ships in scout_gym/scenes/library/data."""
