"""Runs on a Ray cluster. Workers share no disk, so only the process that began the run writes its folder."""
