"""The SB3 policies, which saved models name by this path. The trainers are in `scout_gym.training`."""
