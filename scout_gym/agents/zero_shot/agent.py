"""The `zero-shot` baseline: survey, propose, look closer, choose and submit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from scout_gym.agents.zero_shot.candidates import (
    CloseLook,
    StereoCandidate,
    StereoSighting,
    join,
    masked_points_m,
    sightings_in,
)
from scout_gym.agents.zero_shot.centring import whole_box_m
from scout_gym.agents.zero_shot.choosing import Chooser, assign, typical_size, typical_sizes
from scout_gym.agents.zero_shot.close_ups import close_ups, zooms
from scout_gym.agents.zero_shot.stereo import StereoPilot
from scout_gym.agents.zero_shot.survey import StereoSurvey
from scout_gym.mapping.submission import submission_call, submit, triangulate, triangulation_call
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS, NetworkNames, fetch
from scout_gym.mapping.zero_shot.perception import Perception, plain_name
from scout_gym.task.access import Tools
from scout_gym.world.arrays import Array

# Chosen by hand on `val` and `hard-val` homes.
_SEARCHED_SHARE, _LEAST_SEARCHED = 0.13, 16  # Of the survey's views, which the detector is shown.
_SEARCHED_WITHOUT_CLOSE_UPS = 34
_ROUNDS, _LOOKS_PER_TARGET = 4, 1.5  # Of first looks.
_LEAST_GAIN = 0.12  # Worth a look: a candidate's promise, times the doubt of the present choice.
_SECOND_LOOKS_PER_TARGET = 0.25
_OPEN_LIST_CHANCE = 0.5  # On an open list, a false submission costs as much as a miss.


class ZeroShotAgent:
    """The `zero-shot` baseline. A subclass may set `detector`, `segmenter` or `labeller`.

    Each is a name on the Hugging Face hub, or a folder.
    """

    detector, segmenter, labeller = DEFAULT_NETWORKS

    def run(self, tools: Tools, seed: int) -> None:
        ZeroShotMapping(tools, seed, NetworkNames(self.detector, self.segmenter, self.labeller)).play()

    @classmethod
    def _fetch_networks(cls) -> None:
        for role in NetworkNames._fields:
            fetch(role, getattr(cls, role))


class ZeroShotMapping:
    """One episode's work, from which `benchmarks.zero_shot` afterwards finds what each stage lost."""

    def __init__(self, tools: Tools, seed: int, networks: NetworkNames) -> None:
        self._tools, self.pilot = tools, StereoPilot(tools)
        self.ids: dict[str, list[str]] = defaultdict(list)
        for entity in self.pilot.listing["entities"]:
            self.ids[plain_name(entity["category"])].append(entity["id"])
        self._perception = Perception(list(self.ids), networks, list(typical_sizes()))
        self.survey = StereoSurvey(self.pilot, np.random.default_rng(seed))
        self.chooser = Chooser(list(self.ids), [len(ids) for ids in self.ids.values()], self.survey.floor_m)
        self.sightings: list[StereoSighting] = []
        self.candidates: list[StereoCandidate] = []

    def play(self) -> None:
        self.search()
        self.look_closer()
        self.finish()

    def search(self) -> None:
        survey = self.survey
        count = max(round(_SEARCHED_SHARE * len(survey.views)), _LEAST_SEARCHED)
        count = count if survey.can_revisit else _SEARCHED_WITHOUT_CLOSE_UPS
        for view in survey.best_views(count):
            self.sightings += sightings_in(view, *self._perception.search(view.capture.image), survey.floor_m)
        survey.views.clear()
        self._join()

    def look_closer(self) -> None:
        """Label the promising candidates, and outline the chosen. The largest are outlined from two sides."""
        targets = self.chooser.counts.sum()
        left = math.ceil(_LOOKS_PER_TARGET * targets)
        for rounds_left in range(_ROUNDS, 0, -1):
            most = targets if rounds_left == _ROUNDS else math.ceil(left / rounds_left)
            promising = self._promising()[:most]
            self._label(promising)
            left -= len(promising)
        self._outline_chosen()
        halves = sorted((c for c, _, _ in self.chosen() if len(c.outlined) == 1), key=lambda c: -c.diagonal_m)
        self._look_again(halves[: math.ceil(_SECOND_LOOKS_PER_TARGET * targets)])
        self._outline_chosen()

    def chosen(self) -> list[tuple[StereoCandidate, int, float]]:
        """Candidates, each with the number of the name that it gets, and the chance that this is right."""
        chances = self._chances()
        return [(self.candidates[c], n, chances[c, n]) for c, n in assign(chances, self.chooser.counts)]

    def centre_m(self, candidate: StereoCandidate, name: int) -> Array:
        return whole_box_m(candidate, typical_size(self.chooser.names[name]), self.survey.floor_m).mean(
            axis=0
        )

    def finish(self) -> None:
        """Nothing tells which twin has which id, so they are handed out in order."""
        free_ids, centres_m, calls = [iter(ids) for ids in self.ids.values()], {}, []
        least = _OPEN_LIST_CHANCE if "categories" in self.pilot.listing else 0
        for candidate, name, chance in self.chosen():
            if chance < least:
                continue
            id, centre_m = next(free_ids[name]), self.centre_m(candidate, name)
            centres_m[id] = (self.pilot.level_to_task @ centre_m).tolist()
            projections = []
            for view in dict.fromkeys(seen.view for seen in [*candidate.looks, *candidate.sightings]):
                pixels, depths_m = view.project(centre_m[None])
                projections.append((depths_m[0], view.capture.data["frame"], *pixels[0].tolist()))
            if call := triangulation_call(id, self.pilot.lens, projections):
                calls.append(call)
        submit(self._tools, submission_call(centres_m | triangulate(self._tools, calls)), last=True)

    def _chances(self) -> Array:
        """No target is farther from the start than the radius."""
        ranges_m = np.array([np.linalg.norm(c.centre_m) - c.diagonal_m / 4 for c in self.candidates])
        return (
            self.chooser.chances(self.candidates)
            * (ranges_m < self.pilot.listing["target_radius_m"])[:, None]
        )

    def _promising(self) -> list[StereoCandidate]:
        """For each listed object, the untried candidate that is likeliest to better its present choice."""
        chances, counts = self._chances(), self.chooser.counts
        tried = np.array([bool(c.looks) for c in self.candidates], bool)
        held = np.zeros((len(counts), counts.max()))
        for row, name in assign(chances[tried], counts):
            held[name, held[name, : counts[name]].argmin()] = chances[tried][row, name]
        names, places = np.nonzero(np.arange(counts.max()) < counts[:, None])
        gains = np.sqrt(chances[:, names]) * (1 - held[names, places]) * ~tried[:, None]
        pairs = sorted(assign(gains, np.ones_like(names)), key=lambda pair: -gains[pair])
        return [self.candidates[row] for row, slot in pairs if gains[row, slot] > _LEAST_GAIN]

    def _label(self, candidates: Sequence[StereoCandidate]) -> None:
        """One that was cut off by the frame is framed anew, and one that was small is approached."""
        seen = [candidate.sightings[0] for candidate in candidates]
        if self.survey.can_revisit:
            cut_off = [candidate for candidate in candidates if candidate.sightings[0].is_cut_off]
            framed = dict(zip(cut_off, self._find_again(cut_off), strict=True))
            seen = [framed.get(candidate) or old for candidate, old in zip(candidates, seen, strict=True)]
            seen = zooms(self.pilot, seen, self.survey.floor_m)
        for candidate, one in zip(candidates, seen, strict=True):
            logits = self._perception.label(one.view.capture.image, one.box)
            candidate.add(CloseLook(one.view, one.box, one.scores, one.points_m, logits))
        self._join()

    def _look_again(self, candidates: Sequence[StereoCandidate]) -> None:
        """From another side: in a close-up, or failing that in a photo from the survey."""
        found = self._find_again(candidates) if self.survey.can_revisit else [None] * len(candidates)
        for candidate, close in zip(candidates, found, strict=True):
            used = [candidate.sightings[0].view, *(look.view for look in candidate.looks)]
            if one := close or next((seen for seen in candidate.sightings if seen.view not in used), None):
                candidate.add(CloseLook(one.view, one.box, one.scores, one.points_m))

    def _find_again(self, candidates: Sequence[StereoCandidate]) -> Iterator[StereoSighting | None]:
        views = close_ups(self.pilot, self.survey, candidates)
        for candidate, view, wanted in zip(candidates, views, self.chooser.chances(candidates), strict=True):
            if view and (
                found := self._perception.find_again(view.capture.image, candidate.box_in(view), wanted)
            ):
                yield next(
                    iter(sightings_in(view, found[0][None], found[1][None], self.survey.floor_m)), None
                )
            else:
                yield None

    def _outline_chosen(self) -> None:
        for candidate, _, _ in self.chosen():
            for look in candidate.looks[:2]:
                if look.mask is None:
                    look.mask = self._perception.outline(look.view.capture.image, look.box)
                    if (points_m := masked_points_m(look.view, look.mask)) is not None:
                        look.points_m = points_m
            candidate.refit()
        self._join()

    def _join(self) -> None:
        self.candidates = join([c for c in self.candidates if c.looks], self.sightings, len(self.ids))
