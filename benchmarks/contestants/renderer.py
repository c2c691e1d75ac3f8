"""What the renderers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from benchmarks.timing import Pass
from benchmarks.views import Source, Views
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene

Loaded = TypeVar("Loaded")


class Case(NamedTuple):
    workload: str
    size_px: int


class Renderer(ABC, Generic[Loaded]):
    """Loading a scene and switching to it are free. Getting from a pose to an RGB array is timed."""

    def __init__(self, workloads: dict[str, Views]) -> None:
        self._workloads = workloads
        sources = dict.fromkeys(source for views in workloads.values() for source in views)
        self._loaded: dict[Source, Loaded] = {source: self.load(source.load()) for source in sources}

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def load(self, scene: Scene) -> Loaded: ...

    @abstractmethod
    def select(self, scene: Loaded, size_px: int) -> None:
        """Get ready to draw this scene at this size."""

    @abstractmethod
    def rgb(self, pose: Pose) -> Image: ...

    @abstractmethod
    def depth(self, pose: Pose) -> Array:
        """Metres along the view axis, 0 for no hit."""

    def start_pass(self, case: Case) -> Pass:
        for poses in self._each_home(case):
            self.rgb(poses[-1])  # Lets a driver finish switching.
            yield partial(self._capture_all, poses)

    def pictures(self, case: Case) -> list[tuple[Image, Array]]:
        """Colour and depth from every pose."""
        return [
            (self.rgb(pose).copy(), self.depth(pose)) for poses in self._each_home(case) for pose in poses
        ]

    def _each_home(self, case: Case) -> Iterator[list[Pose]]:
        for source, poses in self._workloads[case.workload].items():
            self.select(self._loaded[source], case.size_px)
            yield poses

    def _capture_all(self, poses: Sequence[Pose]) -> int:
        for pose in poses:
            self.rgb(pose)
        return len(poses)
