"""A user's own scene file as a task. `task.py` has the steps, and `docs/own_scenes.md` the rules."""
