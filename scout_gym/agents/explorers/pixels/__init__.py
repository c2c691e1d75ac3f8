"""`pixel-explorer`: a policy for `SpatialScoutExplore-v1` that runs in NumPy.

`network` turns a ring of photos into estimates for each bearing, `memory` keeps those and describes each move
by them, and `network` again scores the moves. `policy` puts the three together.
"""
