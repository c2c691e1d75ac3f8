"""The rules: ten tools, the episode, turns, triangulation and scoring."""
