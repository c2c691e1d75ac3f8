"""The `owlvit` baseline: `sweep`'s planner and mapper, with an open-vocabulary detector in place of masks."""

from scout_gym.agents.sweep import sweep
from scout_gym.mapping.owlvit import DEFAULT_MODEL, OwlViTDetector
from scout_gym.task.access import Tools
from scout_gym.task.conditions import with_ids


class OwlViTAgent:
    """The `owlvit` baseline. A subclass may set the number of `captures`, or a folder as `model`."""

    captures = 40  # Fewer than sweep's, since each costs about half a second of CPU.
    model = DEFAULT_MODEL

    def run(self, tools: Tools, seed: int) -> None:
        entities = with_ids(tools.call("list_entities").data)["entities"]
        detector = OwlViTDetector((entity["category"] for entity in entities), self.model)
        sweep(tools, detector, seed, self.captures, detector.noise_px * len(tools.start_image) / 512)
