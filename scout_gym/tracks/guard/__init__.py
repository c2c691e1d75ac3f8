"""The guard track: watch a robot's view, and raise the alarm at the right half second."""
