"""Choosing where to look, from tool results alone."""
