"""Our own questions: a generator over the homes, and the fixed set that it made from scout80.

Its thresholds are design choices that keep a question fair, not measurements. Changing one changes the set.
"""
