"""Baseline agents, and the loading of a user's own."""
