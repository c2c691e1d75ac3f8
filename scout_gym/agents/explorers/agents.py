"""Playing an explorer: as an agent for `scout run`, or in the env."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import gymnasium

from scout_gym.agents.explorers.network import SHIPPED, Explorer, load_explorer
from scout_gym.agents.explorers.pixels.policy import PixelExplorer
from scout_gym.agents.explorers.scripted import BlindWalker, NextBestView, Policy, RandomWalk
from scout_gym.agents.pointer.player import Pointer, PointerAgent
from scout_gym.envs.explore.actions import read_action
from scout_gym.envs.explore.survey import DEFAULT_CAPTURES, Survey
from scout_gym.envs.observations import Observation
from scout_gym.envs.ring.rules import MOVES, Ring
from scout_gym.envs.ring.survey import RingSurvey
from scout_gym.envs.ring.vector import BatchedVectorEnv
from scout_gym.mapping.factories import detector_factory
from scout_gym.task.access import Tools, Truth
from scout_gym.world.arrays import Array


class ExplorerAgent:
    """Plays a policy as `SpatialScoutExplore-v0` would. Privileged only in its detector.

    `captures`, `detector`, `action_mode`, `max_targets` and `forecasts` stand for the env's keywords.
    """

    privileged = True
    collisions = True
    """Its runs have them unless told otherwise: a bump is how it learns of a wall."""
    captures = DEFAULT_CAPTURES
    detector: Any = "mask"
    action_mode, max_targets, forecasts = "discrete", 40, True

    def policy(self, seed: int) -> Policy:
        """Override this to return a function from an observation to an action, for one episode."""
        raise NotImplementedError("Give the agent a method policy(self, seed).")

    def run(self, tools: Tools, seed: int, truth: Truth | None = None) -> None:
        policy = self.policy(seed)
        sizes = self.captures, self.max_targets, self.forecasts
        survey = Survey(tools, detector_factory(type(self).detector), seed, truth, *sizes)
        while survey.captures_left:
            survey.look(read_action(self.action_mode, policy(survey.observation)))


class _AnyRows(ExplorerAgent):
    """Our own explorers need no padding, so an open list gives them as many ids as any baseline."""

    max_targets = 0


class RandomWalkAgent(_AnyRows):
    def policy(self, seed: int) -> Policy:
        return RandomWalk(seed)


class ScriptedAgent(_AnyRows):
    def policy(self, seed: int) -> Policy:
        return NextBestView(seed)


class TrainedAgent(_AnyRows):
    weights_file = SHIPPED

    def __init__(self) -> None:
        self._explorer = cast(Explorer | PixelExplorer, load_explorer(self.weights_file))
        self.captures = self._explorer.captures

    def policy(self, seed: int) -> Policy:
        return self._explorer.policy(seed)


class RingAgent(ExplorerAgent):
    """Plays a discrete policy as `SpatialScoutExplore-v1` would."""

    captures = Ring.max_captures

    def run(self, tools: Tools, seed: int, truth: Truth | None = None) -> None:
        policy, ring = self.policy(seed), Ring(max_captures=self.captures)
        survey = RingSurvey(tools, detector_factory(type(self).detector), seed, truth, ring)
        while survey.steps_left:
            survey.step(*MOVES[policy(survey.observation)].tolist())


class RingRandomAgent(RingAgent):
    def policy(self, seed: int) -> Policy:
        return RandomWalk(seed, len(MOVES))


class RingWalkerAgent(RingAgent):
    def policy(self, seed: int) -> Policy:
        return BlindWalker(seed)


class PixelAgent(TrainedAgent, RingAgent):
    weights_file = SHIPPED.with_stem("pixel-explorer")


class PixelVisionAgent(PixelAgent):
    privileged, detector = False, "vision"


class BlindTrainedAgent(PixelAgent):
    weights_file = SHIPPED.with_stem("pixel-explorer-blind")


class BlankedAgent(PixelAgent):
    def policy(self, seed: int) -> Policy:
        return PixelExplorer(self._explorer.weights, self.captures, blind=True).policy(seed)


def trained_agent(path: Path) -> type[Any]:
    """The agent for a file that `scout train` wrote. A bad file is refused now, before any task starts."""
    kinds = {Explorer: TrainedAgent, PixelExplorer: PixelAgent, Pointer: PointerAgent}
    kind = kinds[type(load_explorer(path))]
    return type(kind.__name__, (kind,), {"weights_file": path, "__module__": __name__})


def play(env: gymnasium.Env[Any, Any], make_policy: Callable[[int], Policy], scene: str) -> list[float]:
    """The rewards of one episode. Its seed comes from the scene's name, so order changes nothing."""
    seed = zlib.crc32(scene.encode())
    observation, _ = env.reset(seed=seed, options={"scene": scene})
    policy, rewards, over = make_policy(seed), [], False
    while not over:
        observation, reward, over, _, _ = env.step(policy(observation))
        rewards.append(float(reward))
    return rewards


def play_batch(envs: BatchedVectorEnv, policy: Callable[[Observation], Any], scenes: Sequence[Any]) -> Array:
    """The score of an episode in each scene. `policy` is given all their observations at once."""
    (observation, info), over = envs.reset(options={"scenes": scenes}), False
    while not over:
        observation, _, ended, _, info = envs.step(policy(observation))
        over = ended.all()
    return info["all_mean_iou"]
