"""Run folders: evaluating an agent, resuming, and scoring what was stored."""
