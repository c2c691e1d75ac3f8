"""The choice between renderers."""

from scout_gym.errors import ScoutError
from scout_gym.render.interface import Renderer
from scout_gym.render.rasterizer import Rasterizer
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

BACKENDS = ("raster",)


def check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise ScoutError(f"There is no backend {backend!r}. Choose from: {', '.join(BACKENDS)}.")


def make_renderer(backend: str, scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Renderer:
    check_backend(backend)
    return Rasterizer(scene, intrinsics, antialias=antialias)
