"""Our own questions: a generator over the homes, and the fixed set that it made from scout80."""
