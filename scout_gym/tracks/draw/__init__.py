"""The draw track: models answer spatial questions in pixels, after ProVisE. See `docs/draw.md`."""

from scout_gym.tracks.draw.detector import DrawingDetector

__all__ = ["DrawingDetector"]
