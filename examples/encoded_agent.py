"""The `sweep` baseline on `gym.make`, acting only through the env's encoded action space.

    python examples/encoded_agent.py [--homes 20] [--resolution 512] [--captures 100]

Each tool call is turned into the nearest MultiDiscrete actions, as a trained policy would have to emit
them: whole degrees, whole pixels, two rays a triangulation and one submission a step.
"""

import argparse
import json
from dataclasses import asdict, dataclass

import gymnasium as gym
import numpy as np

from scout_gym import ToolCall, ToolResult, Tools, Truth
from scout_gym.agents.sweep import sweep
from scout_gym.mapping import MaskDetector


@dataclass
class Settings:
    suite: str = "val"
    homes: int = 20
    resolution: int = 512
    captures: int = 100
    """Each takes three steps, and each entity two more, which fits the env's 500."""
    seed: int = 0


def play(env: gym.Env, scene: str, settings: Settings) -> tuple[float, int]:
    """One episode's return, and its number of steps."""
    observation, _ = env.reset(seed=settings.seed, options={"scene": scene})
    rewards = []

    def call(tool_call: ToolCall) -> ToolResult:
        for action in env.unwrapped.encode(tool_call):
            assert env.action_space.contains(action)
            observation, reward, _, _, info = env.step(action)
            rewards.append(reward)
        image = observation["rgb"] if tool_call.name == "capture_image" else None
        return ToolResult(json.loads(info["tool_result"]), image)

    start_pose = call(ToolCall("get_camera_pose")).data
    tools = Tools(observation["rgb"], start_pose, lambda calls: [call(each) for each in calls])
    # The one privileged part. Put your own `detector(frame, image) -> detections` here.
    detector = MaskDetector(Truth(env.unwrapped.episode))
    sweep(tools, detector, settings.seed, settings.captures)
    return sum(rewards), len(rewards)


def main(settings: Settings) -> None:
    env = gym.make("SpatialScout-v0", resolution=settings.resolution)
    scores = []
    for number in range(settings.homes):
        scene = f"{settings.suite}/{number}"
        score, steps = play(env, scene, settings)
        scores.append(score)
        print(f"{scene}: {score:.3f} in {steps} steps")
    env.close()
    print(f"all-target mean IoU (privileged detector): {np.mean(scores):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, default in asdict(Settings()).items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    main(Settings(**vars(parser.parse_args())))
