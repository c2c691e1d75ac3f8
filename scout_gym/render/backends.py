"""The choice between renderers."""

from scout_gym.errors import ScoutError
from scout_gym.render.interface import Renderer
from scout_gym.render.kernels.frame import compiled_draw
from scout_gym.render.rasterizer import Rasterizer
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

BACKENDS = ("raster",)


def check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise ScoutError(f"There is no backend {backend!r}. Choose from: {', '.join(BACKENDS)}.")


def prepare_backend(backend: str) -> None:
    """Do the slow part of a first frame now: compile the rasterizer, or load it from the cache."""
    check_backend(backend)
    compiled_draw()


def make_renderer(backend: str, scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Renderer:
    check_backend(backend)
    return Rasterizer(scene, intrinsics, antialias=antialias)
