"""Training `pixel-explorer`: PPO from scratch, with auxiliary losses on depth and masks."""
