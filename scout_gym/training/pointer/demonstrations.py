"""The teacher's play as arrays. `docs/pointing.md` gives the file's format."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scout_gym._arrays import Arrays, write_arrays
from scout_gym.envs.observations import Observation
from scout_gym.envs.scout import SpatialScoutEnv
from scout_gym.errors import ScoutError
from scout_gym.training.pointer.teacher import PointingTeacher
from scout_gym.world.arrays import Array

FORMAT_VERSION = 1


class Demonstrated(NamedTuple):
    observation: Observation
    action: Array
    """The teacher's, even if a student chose another."""
    reward: float


def pointing_env(**keywords: Any) -> SpatialScoutEnv:
    if keywords.get("action_mode", "pointing") != "pointing":
        raise ScoutError('The teacher plays only action_mode="pointing". Leave action_mode out.')
    try:
        return SpatialScoutEnv(**{"action_mode": "pointing", "reward_mode": "shaped", **keywords})
    except TypeError as cause:
        raise ScoutError(f"--env is not as SpatialScout-v0 takes it: {cause}.") from None


def demonstrate(
    env: SpatialScoutEnv, student: Callable[[Observation], Array] | None = None, **reset: Any
) -> Iterator[Demonstrated]:
    """One episode. With a student, it plays and the teacher only advises, as in DAgger."""
    observation, over = env.reset(**reset)[0], False
    teacher = PointingTeacher(env.episode)
    while not over:
        action = teacher(observation)
        following, reward, over, _, _ = env.step(student(observation) if student else action)
        yield Demonstrated(observation, action, reward)
        observation = following


def record(env: SpatialScoutEnv, episodes: int, seed: int, advance: Callable[[], None]) -> Arrays:
    """A row for each step, but each photo only once."""
    rows: list[dict[str, Any]] = []
    photos: list[Array] = []
    scenes, scores = [], []
    for episode in range(episodes):
        for observation, action, reward in demonstrate(env, seed=seed + episode):
            photo = observation.pop("rgb")
            if not photos or not np.array_equal(photo, photos[-1]):
                photos.append(photo)
            played = {"action": action, "reward": np.float32(reward)}
            rows.append(observation | played | {"episode": episode, "photo": len(photos) - 1})
        scenes.append(env.episode.scene.name)
        scores.append(env.episode.score()["all_mean_iou"])
        advance()
    steps = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return steps | {"photos": np.array(photos), "scenes": np.array(scenes), "scores": np.array(scores)}


def save(path: Path, arrays: Arrays) -> None:
    write_arrays(path, FORMAT_VERSION, arrays, compress=True)
