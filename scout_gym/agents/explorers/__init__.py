"""Policies for `SpatialScoutExplore-v0`, and the agents that play them in `scout run`."""
