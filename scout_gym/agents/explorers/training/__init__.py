"""`scout train`: imitation of a look-ahead teacher, then PPO. All but `recipe` need the `[train]` extra."""
