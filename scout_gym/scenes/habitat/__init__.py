"""Habitat's scene data sets, placed by Habitat's own rules and without habitat-sim."""
