"""The trainers, and the checkpoint codec that they share. They need the `[train]` extra."""
