"""The key under which the mapper's compiled kernels are cached."""

from pathlib import Path

from scout_gym.render.kernels.jit import source_digest


def mapper_digest() -> str:
    here = Path(__file__).parent
    return source_digest(here, here.parent / "detection.py")
