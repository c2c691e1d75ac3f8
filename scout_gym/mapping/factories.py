"""Choosing a detector. A factory makes one for each episode."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.mapping.detection import Detector
from scout_gym.task.access import Truth
from scout_gym.task.calls import Json

DetectorFactory = Callable[..., Detector]
"""Called as `factory(categories, seed)`, and with `truth=` as well if it has `privileged = True`."""

DETECTORS = {
    "mask": "scout_gym.mapping.noise:NoisyMasks",
    "vision": "scout_gym.mapping.vision.detector:VisionFactory",
    "owlvit": "scout_gym.mapping.owlvit:OwlViTFactory",
    "zero-shot": "scout_gym.mapping.zero_shot.perception:ZeroShotFactory",
}
"""What each name imports. Called with the user's options, it gives the factory."""


def detector_factory(
    choice: str | DetectorFactory, options: Mapping[str, Any] | None = None
) -> DetectorFactory:
    if callable(choice):
        if options:
            raise ScoutError("detector_options are for a detector chosen by name. Give them to your factory.")
        return choice
    if not isinstance(choice, str) or choice not in DETECTORS:
        raise ScoutError(
            f"There is no detector {choice!r}.{did_you_mean(str(choice), DETECTORS)} "
            f"Choose from {', '.join(DETECTORS)}, or give a function of (categories, seed) that makes one."
        )
    make = resolve_name(DETECTORS[choice])
    try:
        return make(**options or {})
    except TypeError as cause:
        raise ScoutError(f"The detector {choice!r} cannot take the options {options!r}: {cause}.") from None


def is_privileged(factory: DetectorFactory) -> bool:
    return bool(getattr(factory, "privileged", False))


def make_detector(factory: DetectorFactory, listing: Json, seed: int, truth: Truth | None) -> Detector:
    """`listing` is the result of `list_entities`. Only a privileged factory is shown `truth`."""
    categories = list(dict.fromkeys(entity["category"] for entity in listing["entities"]))
    return factory(categories, seed, truth=truth) if is_privileged(factory) else factory(categories, seed)
