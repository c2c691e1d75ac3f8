"""`action_mode="pointing"`: the ten tools, with arguments that a network can produce."""
