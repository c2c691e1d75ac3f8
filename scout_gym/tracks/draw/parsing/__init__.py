"""Parsers as data: graphs of typed operators, checked before they run."""

from scout_gym.tracks.draw.parsing import alignment, choices, pictures, shapes  # noqa: F401
from scout_gym.tracks.draw.parsing.graph import Graph, Step
from scout_gym.tracks.draw.parsing.operators import OPERATORS
from scout_gym.tracks.draw.parsing.values import Reading

__all__ = ["OPERATORS", "Graph", "Reading", "Step"]
