"""Talking to models: messages, retries, usage and prices. Nothing here knows the task."""
