"""Scene and pose in; colour, depth and instance ids out."""

from scout_gym.render.backends import make_renderer
from scout_gym.render.interface import Labels, Renderer
from scout_gym.render.rasterizer import Rasterizer

__all__ = ["Labels", "Rasterizer", "Renderer", "make_renderer"]
