"""The map: photos in, and a placed library model for each entity out. It calls no tools."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scout_gym.mapping.pilot import Capture
from scout_gym.mapping.vision.alignment import Placement
from scout_gym.mapping.vision.candidates import Candidate, RayMap
from scout_gym.mapping.vision.detector import VisionDetector
from scout_gym.mapping.vision.placer import Placer
from scout_gym.mapping.vision.templates import Photo
from scout_gym.task.scoring import box_iou
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics

_HOPED_AGREEMENT = 0.55
"""What a candidate is credited with until it has been aligned."""
_TRUST = 12.0
"""A candidate's votes are multiplied by exp(this times its agreement)."""
_TRIALS_PER_ENTITY = 2.0
_MOST_OVERLAP = 0.3
_EXPLAINED_SHARE = 0.1


class Found(NamedTuple):
    candidate: Candidate
    placement: Placement


class Atlas:
    """Poses are in a level frame that runs along the walls. `categories` has an item for each entity."""

    def __init__(self, detector: VisionDetector, categories: Sequence[str], lens: Intrinsics) -> None:
        self.counts = Counter(category for category in categories if category in detector.categories)
        self.lens, self.photos, self.frames = lens, list[Photo](), list[str]()
        self._detector, self._rays = detector, RayMap(detector, self.counts, lens)

    def add(self, capture: Capture) -> None:
        self.photos.append(Photo(capture.pose, capture.image))
        self.frames.append(capture.data["frame"])
        self._rays.add(capture.pose, self._detector.sightings(capture.image))

    def shortlist(self) -> tuple[list[Candidate], list[Candidate]]:
        """By votes alone: the likeliest candidate for each entity that has one, and the rest."""
        candidates = self._rays.candidates()
        ballot, chosen = _Ballot(candidates, self.counts), []
        while (scores := ballot.scores()).any():
            chosen.append(best := int(scores.argmax()))
            ballot.elect(best)
        return [candidates[n] for n in chosen], [c for n, c in enumerate(candidates) if n not in chosen]

    def settle(self) -> list[Found]:
        """Choose by votes and by agreement with the photos. A candidate is aligned once it leads."""
        candidates, placer = self._rays.candidates(), Placer(self.photos)
        ballot, agreements = _Ballot(candidates, self.counts), np.full(len(candidates), _HOPED_AGREEMENT)
        rough: dict[int, Placement] = {}
        found, boxes_m = list[Found](), np.empty((0, 2, 3))
        while (scores := ballot.scores() * np.exp(_TRUST * agreements)).any():
            candidate = candidates[best := int(scores.argmax())]
            if best not in rough:
                rough[best] = placer.roughly(candidate)
                agreements[best] = rough[best].agreement
                if len(rough) >= _TRIALS_PER_ENTITY * self.counts.total():
                    agreements[[n for n in range(len(candidates)) if n not in rough]] = 0
            elif (box_iou(boxes_m, box_m := placer.box_m(rough[best])) > _MOST_OVERLAP).any():
                ballot.strike(best)
            else:
                ballot.elect(best)
                found.append(Found(candidate, placer.finely(candidate, rough[best])))
                boxes_m = np.concatenate([boxes_m, box_m[None]])
        return found


class _Ballot:
    """Fills each category's places. A sighting that one choice explains counts little for the next."""

    def __init__(self, candidates: list[Candidate], counts: Counter[str]) -> None:
        self._candidates, self._places = candidates, counts.copy()
        self._votes = np.zeros((len(candidates), 1 + max((c.rays.max() for c in candidates), default=0)))
        for row, candidate in zip(self._votes, candidates, strict=True):
            row[candidate.rays] = candidate.votes

    def scores(self) -> Array:
        return self._votes.sum(axis=1)

    def strike(self, number: int) -> None:
        self._votes[number] = 0

    def elect(self, number: int) -> None:
        elected = self._candidates[number]
        self._votes[:, elected.rays] *= _EXPLAINED_SHARE
        self.strike(number)
        self._places[elected.category] -= 1
        if not self._places[elected.category]:
            self._votes[[c.category == elected.category for c in self._candidates]] = 0
