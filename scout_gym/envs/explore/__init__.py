"""`SpatialScoutExplore-v0`: the agent chooses where to look, and a mapper does the rest."""
