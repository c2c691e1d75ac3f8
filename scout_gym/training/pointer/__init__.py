"""Training `pointer`: a privileged teacher, its demonstrations, and the stable-baselines3 policy."""
