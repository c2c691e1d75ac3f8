"""The choice between renderers."""

from scout_gym.errors import ScoutError
from scout_gym.render.interface import Renderer
from scout_gym.render.kernels.frame import draw
from scout_gym.render.rasterizer import Rasterizer
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

BACKENDS = ("raster", "habitat")


def check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise ScoutError(f"There is no backend {backend!r}. Choose from: {', '.join(BACKENDS)}.")
    if backend == "habitat":
        from scout_gym.render.habitat.process import habitat_python

        habitat_python()


def prepare_backend(backend: str) -> None:
    """Do the slow part of a first frame now: compile or load the rasterizer, and start habitat-sim."""
    check_backend(backend)
    if backend == "habitat":
        from scout_gym.render.habitat.renderer import engine_version

        engine_version()
    draw.load()  # Choosing a scene's start uses it, whatever the backend.


def make_renderer(backend: str, scene: Scene, intrinsics: Intrinsics, antialias: bool) -> Renderer:
    check_backend(backend)
    if backend == "habitat":
        from scout_gym.render.habitat.renderer import HabitatRenderer

        return HabitatRenderer(scene, intrinsics, antialias=antialias)
    return Rasterizer(scene, intrinsics, antialias=antialias)
