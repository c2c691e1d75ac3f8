"""`SpatialScoutExplore-v1`: each step flies, and then takes a ring of photos.

`rules` has the spaces. `survey` plays an episode through the tools, for `env` and for `scout run`. The
vector env states the same rules a second time, as kernels, and the tests hold the two together: `vector`
is its Gymnasium side, `batch` a step, `homes` its scenes, `flight` the moves, and `scoring` and `proxy` its
two rewards.
"""
