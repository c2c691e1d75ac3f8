"""The `zero-shot` baseline: stereo and pretrained networks, for homes that it has never seen."""
