"""Parsers as data: graphs of typed operators, checked before they run.

The thresholds here and in `protocols.toml` were set while the parsers were developed on questions from `val`.
No sweep is on record, and none is fitted to a real model's drawings. The `distorted` drawer checks them.
"""

from scout_gym.tracks.draw.parsing import alignment, choices, lines, measures, pictures, shapes  # noqa: F401
from scout_gym.tracks.draw.parsing.graph import Graph, Step
from scout_gym.tracks.draw.parsing.operators import OPERATORS, Reading

__all__ = ["OPERATORS", "Graph", "Reading", "Step"]
