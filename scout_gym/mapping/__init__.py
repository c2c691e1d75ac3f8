"""From detections to positions: detectors, and the mapper that the baselines share."""

from scout_gym.mapping.detection import Detection, Detector
from scout_gym.mapping.mapper import Estimates, Mapper
from scout_gym.mapping.masks import MaskDetector
from scout_gym.mapping.submission import Submitter, triangulation_calls

__all__ = ["Detection", "Detector", "Estimates", "Mapper", "MaskDetector", "Submitter", "triangulation_calls"]
