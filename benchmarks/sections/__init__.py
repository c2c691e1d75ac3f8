"""The sections of a run. Each has a `run(settings)` that returns JSON-ready results."""
