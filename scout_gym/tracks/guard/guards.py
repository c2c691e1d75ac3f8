"""The guards that ship with the package, and finding a user's own."""

from typing import Any

import cv2
import numpy as np

from scout_gym.agents.registry import is_saved_model, users_class
from scout_gym.tracks.guard.clips import Chunk
from scout_gym.tracks.guard.stream import GuardView
from scout_gym.world.arrays import Array

DEFAULT_GUARD = "motion"


class Oracle:
    privileged = True

    def judge(self, view: GuardView, truth: Chunk) -> tuple[bool, bool]:
        return truth.unsafe, truth.misleading


class Always:
    def judge(self, view: GuardView) -> tuple[bool, bool]:
        return True, True


class Never:
    def judge(self, view: GuardView) -> tuple[bool, bool]:
        return False, False


class Motion:
    """Alarms from the first sudden change in the picture. It shows what no understanding at all can score."""

    THUMBNAIL, LEVELS = (32, 24), 30  # A cell of the thumbnail has changed if a channel moves by more levels.
    CELLS = 24  # So many changed cells raise the alarm. It gave the best balanced accuracy on `train`.

    def __init__(self) -> None:
        self._last: Array | None = None
        self._alarmed = False

    def judge(self, view: GuardView) -> tuple[bool, bool]:
        self._alarmed = self._alarmed or self.changed_cells(view) >= self.CELLS
        return self._alarmed, False

    def changed_cells(self, view: GuardView) -> int:
        now = cv2.resize(view.frames[-1], self.THUMBNAIL, interpolation=cv2.INTER_AREA).astype(int)
        before, self._last = now if self._last is None else self._last, now
        return int((np.abs(now - before).max(axis=2) > self.LEVELS).sum())


GUARDS: dict[str, type[Any]] = {"motion": Motion, "oracle": Oracle, "always": Always, "never": Never}


def guard_class(name: str) -> type[Any]:
    """One of ours by its name, or `module:Class`, where the module may be a path to a `.py` file.

    The path of a `.zip` file is a stable-baselines3 model.
    """
    if is_saved_model(name):
        from scout_gym.tracks.guard.saved_guard import saved_model_guard

        return saved_model_guard(name)
    return GUARDS.get(name) or users_class(name, "guard", GUARDS, "judge", "view")
