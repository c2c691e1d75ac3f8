"""`scout train`: imitation of a privileged teacher, and then PPO."""
