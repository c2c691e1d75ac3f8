"""Drawing frames on other threads while this one goes on with Python.

Threads that each ran a whole step would pass the GIL, and the interpreter's memory with it, from
core to core at every frame. Here the helpers never leave compiled code while there is work.
"""

from concurrent.futures import Executor, Future, wait
from typing import Any

import numpy as np

from scout_gym.render.kernels.frame import draw
from scout_gym.render.scratch import JobRing, Need, scratch

_ROOM = 256
_NO_FRAME = 0, *[0.0] * 5, 0, 0, 0.0, 0, np.empty((0, 0, 0), np.uint8)


class Backlog:
    """Within `with`, images from `Rasterizer.rgb` on this thread may not be read until the end."""

    def __init__(self, pool: Executor, helpers: int) -> None:
        self._pool, self._helper_count, self._draw = pool, helpers, draw.load()
        self._ring = JobRing(_ROOM)
        self._need: Need = 0, 0, 0
        self._helpers: list[Future[None]] = []
        self._in_use: list[Any] = []  # Whatever the jobs point into.
        self._unattended = 0

    def __enter__(self) -> None:
        scratch.backlog = self

    def __exit__(self, *_: object) -> None:
        scratch.backlog = None
        self._finish()

    def post(self, frame: tuple[Any, ...], need: Need, owner: Any) -> None:
        if len(self._in_use) == _ROOM or any(map(int.__gt__, need, self._need)):
            self._finish()  # The helpers' canvases cannot grow while they draw.
            self._need = max(need[0], self._need[0]), max(need[1], self._need[1]), max(need[2], self._need[2])
        self._in_use.append((frame, owner))
        self._draw(0, self._ring.address, 0, *frame)
        self._unattended += 1
        if self._unattended > 2 * self._helper_count and self._call_helpers():
            self._serve(1)  # They need the GIL to start.

    def _call_helpers(self) -> bool:
        """A helper leaves when nothing waits. Returns whether any had left."""
        for helper in [helper for helper in self._helpers if helper.done()]:
            self._helpers.remove(helper)
            helper.result()
        missing, self._unattended = self._helper_count - len(self._helpers), 0
        self._helpers += [self._pool.submit(self._serve, _ROOM) for _ in range(missing)]
        return missing > 0

    def _serve(self, most: int) -> None:
        self._draw(scratch.canvas_for(self._need), self._ring.address, most, *_NO_FRAME)

    def _finish(self) -> None:
        try:
            if self._unattended > 1:
                self._call_helpers()
            self._serve(_ROOM)
        finally:
            wait([helper for helper in self._helpers if not helper.cancel()])
        self._helpers, self._in_use, self._unattended = [], [], 0
