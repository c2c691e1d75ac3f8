"""Playing an explorer: as an agent for `scout run`, or in the env."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium

from scout_gym.agents.explorers.network import SHIPPED, load_explorer
from scout_gym.agents.explorers.scripted import NextBestView, Policy, RandomWalk
from scout_gym.envs.explore.actions import VIEWS
from scout_gym.envs.explore.survey import DEFAULT_CAPTURES, Survey
from scout_gym.mapping.factories import detector_factory
from scout_gym.task.access import Tools, Truth


class ExplorerAgent:
    """Plays a discrete policy as `SpatialScoutExplore-v0` would. Privileged only in its detector."""

    privileged = True
    collisions = True
    """Its runs have them unless told otherwise: a bump is how it learns of a wall."""
    captures = DEFAULT_CAPTURES
    detector: Any = "mask"

    def policy(self, seed: int) -> Policy:
        """Override this to return a function from an observation to a discrete action, for one episode."""
        raise NotImplementedError("Give the agent a method policy(self, seed).")

    def run(self, tools: Tools, seed: int, truth: Truth | None = None) -> None:
        policy = self.policy(seed)
        survey = Survey(tools, detector_factory(type(self).detector), seed, truth, self.captures)
        while survey.captures_left:
            survey.look(VIEWS[policy(survey.observation)])


class RandomWalkAgent(ExplorerAgent):
    def policy(self, seed: int) -> Policy:
        return RandomWalk(seed)


class ScriptedAgent(ExplorerAgent):
    def policy(self, seed: int) -> Policy:
        return NextBestView(seed)


class TrainedAgent(ExplorerAgent):
    weights_file = SHIPPED

    def __init__(self) -> None:
        self._explorer = load_explorer(self.weights_file)
        self.captures = self._explorer.captures

    def policy(self, seed: int) -> Policy:
        return self._explorer.policy(seed)


def trained_agent(path: Path) -> type[TrainedAgent]:
    """The agent for a file that `scout train` wrote. A bad file is refused now, before any task starts."""
    load_explorer(path)
    return type(TrainedAgent.__name__, (TrainedAgent,), {"weights_file": path, "__module__": __name__})


def play(env: gymnasium.Env[Any, Any], make_policy: Callable[[int], Policy], scene: str) -> list[float]:
    """The rewards of one episode. Its seed comes from the scene's name, so order changes nothing."""
    seed = zlib.crc32(scene.encode())
    observation, _ = env.reset(seed=seed, options={"scene": scene})
    policy, rewards, over = make_policy(seed), [], False
    while not over:
        observation, reward, over, _, _ = env.step(policy(observation))
        rewards.append(float(reward))
    return rewards
