"""Finding a protocol for a task that has none: a planner proposes, a smoke test checks, a hash freezes."""
