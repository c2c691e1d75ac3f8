"""Gymnasium wrappers."""

from scout_gym.envs.vlm.wrapper import VLMWrapper

__all__ = ["VLMWrapper"]
