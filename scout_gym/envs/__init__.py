"""Gymnasium environments: thin adapters on `Episode`."""
