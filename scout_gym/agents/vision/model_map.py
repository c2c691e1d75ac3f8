"""The map: photos in, and a placed library model for each entity out. It calls no tools."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scout_gym.agents.vision.alignment import Alignment, Placer
from scout_gym.agents.vision.candidates import Candidate, RayMap
from scout_gym.agents.vision.templates import PhotoPyramid
from scout_gym.mapping.pilot import Capture
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.task.scoring import box_iou
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics

# Chosen by hand on `train` and `val` homes.
_HOPED_AGREEMENT = 0.55  # What a candidate is credited with until it has been aligned.
_TRUST = 12.0  # A candidate's votes are multiplied by exp(this times its agreement).
_TRIALS_PER_ENTITY = 2.0  # After so many alignments, untried candidates get no credit.
_MOST_OVERLAP = 0.3  # A box with more IoU than this is the same object as an earlier one.
_EXPLAINED_SHARE = 0.1  # What is left of a sighting's vote once a chosen candidate explains it.


class AlignedObject(NamedTuple):
    candidate: Candidate
    alignment: Alignment


class ModelMap:
    """Poses are in a level frame that runs along the walls. `categories` has an item for each entity."""

    def __init__(self, detector: VisionDetector, categories: Sequence[str], lens: Intrinsics) -> None:
        self.counts = Counter(category for category in categories if category in detector.categories)
        self.lens, self.photos, self.frames = lens, list[PhotoPyramid](), list[str]()
        self._detector, self._rays = detector, RayMap(detector, self.counts, lens)

    def add(self, capture: Capture) -> None:
        self.photos.append(PhotoPyramid(capture.pose, capture.image))
        self.frames.append(capture.data["frame"])
        self._rays.add(capture.pose, self._detector.sightings(capture.image))

    def shortlist(self) -> tuple[list[Candidate], list[Candidate]]:
        """By votes alone: the likeliest candidate for each entity that has one, and the rest."""
        candidates = self._rays.candidates()
        assignment, chosen = _Assignment(candidates, self.counts), []
        while (scores := assignment.scores()).any():
            chosen.append(best := int(scores.argmax()))
            assignment.assign(best)
        return [candidates[n] for n in chosen], [c for n, c in enumerate(candidates) if n not in chosen]

    def settle(self) -> list[AlignedObject]:
        """Choose by votes and by agreement with the photos. A candidate is aligned once it leads."""
        candidates, placer = self._rays.candidates(), Placer(self.photos)
        assignment = _Assignment(candidates, self.counts)
        agreements = np.full(len(candidates), _HOPED_AGREEMENT)
        rough: dict[int, Alignment] = {}
        found, boxes_m = list[AlignedObject](), np.empty((0, 2, 3))
        while (scores := assignment.scores() * np.exp(_TRUST * agreements)).any():
            candidate = candidates[best := int(scores.argmax())]
            if best not in rough:
                rough[best] = placer.roughly(candidate)
                agreements[best] = rough[best].agreement
                if len(rough) >= _TRIALS_PER_ENTITY * self.counts.total():
                    agreements[[n for n in range(len(candidates)) if n not in rough]] = 0
            elif (box_iou(boxes_m, box_m := placer.box_m(rough[best])) > _MOST_OVERLAP).any():
                assignment.reject(best)
            else:
                assignment.assign(best)
                found.append(AlignedObject(candidate, placer.finely(candidate, rough[best])))
                boxes_m = np.concatenate([boxes_m, box_m[None]])
        return found


class _Assignment:
    """Fills each category's places. A sighting that one choice explains counts little for the next."""

    def __init__(self, candidates: list[Candidate], counts: Counter[str]) -> None:
        self._candidates, self._places = candidates, counts.copy()
        self._votes = np.zeros((len(candidates), 1 + max((c.rays.max() for c in candidates), default=0)))
        for row, candidate in zip(self._votes, candidates, strict=True):
            row[candidate.rays] = candidate.votes

    def scores(self) -> Array:
        return self._votes.sum(axis=1)

    def reject(self, number: int) -> None:
        self._votes[number] = 0

    def assign(self, number: int) -> None:
        assigned = self._candidates[number]
        self._votes[:, assigned.rays] *= _EXPLAINED_SHARE
        self.reject(number)
        self._places[assigned.category] -= 1
        if not self._places[assigned.category]:
            self._votes[[c.category == assigned.category for c in self._candidates]] = 0
