"""The `zero-shot` baseline: survey, search, label, centre and submit."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from scout_gym.agents.zero_shot.candidates import StereoCandidate, join, merged
from scout_gym.agents.zero_shot.choosing import Chooser, assign
from scout_gym.agents.zero_shot.close_ups import needs_close_up, portrait, take_close_ups
from scout_gym.agents.zero_shot.reconstruction import Reconstruction
from scout_gym.agents.zero_shot.search_views import search_views
from scout_gym.agents.zero_shot.sightings import StereoSighting, sightings_in
from scout_gym.agents.zero_shot.stereo import StereoPilot
from scout_gym.agents.zero_shot.survey import StereoSurvey
from scout_gym.agents.zero_shot.typical import typical_size, typical_sizes
from scout_gym.mapping.submission import submission_call, submit, triangulate, triangulation_call
from scout_gym.mapping.zero_shot.loading import DEFAULT_NETWORKS, NetworkNames, fetch
from scout_gym.mapping.zero_shot.perception import Perception, plain_name
from scout_gym.task.access import Tools

# Chosen by hand on `val` and `hard-val` homes. The detector and the labeller take about as long for a patch.
_PATCHES, _LABEL_PATCHES = 12_300, 100  # For both together, which bounds a home's time, and for one label.
_SEARCHED_PER_VIEW, _LEAST_SEARCHED, _MOST_SEARCHED = 38, 3500, 6400  # Patches, by the survey's views.
_ROUNDS, _LOOKS_PER_TARGET, _LEAST_GAIN = 6, 2.2, 0.1  # Of labelling.
_FIRST_LOOKS_PER_TARGET, _FIRST_FITS_PER_TARGET, _LATER_FITS, _MOST_FITS = 0.7, 3, 24, 140  # In one round.
_CLOSE_UPS, _MOST_CLOSE_UPS, _OUTLINES = 3, 120, 14  # Of each chosen candidate, and of all together.
_LEAST_MERIT = 0.05  # Worth centring.
_OPEN_LIST_MERIT = 0.3  # On an open list, a false submission costs as much as a miss.

Chosen = list[tuple[StereoCandidate, int]]
"""Candidates, each with the number of a name."""


class ZeroShotAgent:
    """The `zero-shot` baseline. Each network is a name on the Hugging Face hub, or a folder."""

    def __init__(
        self,
        detector: str = DEFAULT_NETWORKS.detector,
        segmenter: str = DEFAULT_NETWORKS.segmenter,
        labeller: str = DEFAULT_NETWORKS.labeller,
    ) -> None:
        self._networks = NetworkNames(detector, segmenter, labeller)

    def run(self, tools: Tools, seed: int) -> None:
        ZeroShotMapping(tools, seed, self._networks).play(_tell)

    @classmethod
    def _fetch_networks(cls, **chosen: str) -> None:
        for role, name in cls(**chosen)._networks._asdict().items():
            fetch(role, name)


class ZeroShotMapping:
    """One episode's work, from which `benchmarks.zero_shot` afterwards finds what each stage lost."""

    def __init__(self, tools: Tools, seed: int, networks: NetworkNames) -> None:
        self._tools, self.pilot, rng = tools, StereoPilot(tools), np.random.default_rng(seed)
        self.ids: dict[str, list[str]] = defaultdict(list)
        for entity in self.pilot.listing["entities"]:
            self.ids[plain_name(entity["category"])].append(entity["id"])
        self._perception = Perception(list(self.ids), networks, list(typical_sizes()))
        self._survey = StereoSurvey(self.pilot, rng)
        self.home = Reconstruction(self.pilot, self._survey.views, rng)
        counts, radius_m = [len(ids) for ids in self.ids.values()], self.pilot.listing["target_radius_m"]
        self.chooser = Chooser(list(self.ids), counts, self.home.floor_m, radius_m)
        self.sightings: list[StereoSighting] = []
        self.candidates: list[StereoCandidate] = []
        self._patches_left = _PATCHES

    def play(self, tell: Callable[[str], object] = str) -> None:
        """`tell` is given each stage as it begins."""
        tell(f"searching {len(self._survey.views)} views for {len(self.ids)} names")
        self.search()
        tell(f"labelling the likeliest of {len(self.candidates)} candidates")
        self.label()
        tell("centring the chosen")
        self.centre()
        self.finish()

    def search(self) -> None:
        views = self._survey.views
        budget = np.clip(_SEARCHED_PER_VIEW * len(views), _LEAST_SEARCHED, _MOST_SEARCHED)
        budget = budget if self._survey.can_revisit else _MOST_SEARCHED
        for view, patches in search_views(views, self.home, budget):
            found = self._perception.search(view.capture.image, patches)
            self.sightings += sightings_in(view, *found, self.home.floor_m)
            self._patches_left -= int(patches.sum())
        views.clear()
        self.candidates = join(self.sightings, len(self.ids))

    def label(self) -> None:
        """Each round fits boxes to the likeliest rough candidates, and labels the likeliest of those."""
        targets = self.chooser.counts.sum()
        left = min(math.ceil(_LOOKS_PER_TARGET * targets), self._patches_left // _LABEL_PATCHES)
        for number in range(_ROUNDS):
            if number == 0:
                fits, looks = _MOST_FITS, min(math.ceil(_FIRST_LOOKS_PER_TARGET * targets), left // 2)
            else:
                fits, looks = _LATER_FITS, math.ceil(left / (_ROUNDS - number))
            self._fit(self._promising("rough", _FIRST_FITS_PER_TARGET, 0)[:fits], rounds=2)
            promising = self._promising("fitted", 1, _LEAST_GAIN)[:looks]
            self._approach([pair for pair in promising if needs_close_up(pair[0])], 1)
            for candidate, _ in promising:
                view, box = portrait(candidate)
                candidate.logits.append(self._perception.label(view.capture.image, box))
            left -= len(promising)

    def centre(self) -> None:
        """Fit the chosen from close by, and outline the most doubtful. Repeats then give way to others."""
        first = self.chosen(_LEAST_MERIT)
        count = min(_CLOSE_UPS, max(_MOST_CLOSE_UPS // (len(first) or 1), 1))
        self._approach(first, count)
        for candidate, _ in sorted(first, key=lambda pair: -(pair[0].doubt or 0))[:_OUTLINES]:
            view, box = portrait(candidate)
            candidate.set_outline(self.home, view, self._perception.outline(view.capture.image, box))
        self._fit(first, rounds=2)
        second = [pair for pair in self.chosen(_LEAST_MERIT) if pair not in first]
        self._approach(second, count)
        self._fit(second, rounds=2)

    def chosen(self, least_merit: float = 0) -> Chosen:
        merits = self.chooser.merits(self.candidates)
        pairs = assign(merits, self.chooser.counts)
        return [(self.candidates[row], name) for row, name in pairs if merits[row, name] >= least_merit]

    def finish(self) -> None:
        """Nothing tells which twin has which id, so they are handed out in order."""
        free_ids, centres_m, calls = [iter(ids) for ids in self.ids.values()], {}, []
        for candidate, name in self.chosen(_OPEN_LIST_MERIT * ("categories" in self.pilot.listing)):
            id, projections = next(free_ids[name]), []
            centres_m[id] = (self.pilot.level_to_task @ candidate.centre_m).tolist()
            for view in candidate.views:
                pixels, depths_m = view.project(candidate.centre_m[None])
                projections.append((depths_m[0], view.capture.data["frame"], *pixels[0].tolist()))
            if call := triangulation_call(id, self.pilot.lens, projections):
                calls.append(call)
        submit(self._tools, submission_call(centres_m | triangulate(self._tools, calls)), last=True)

    def _promising(self, stage: str, each: int, least_gain: float) -> Chosen:
        found = self.chooser.promising(self.candidates, stage, each)
        return [(self.candidates[row], name) for row, name, gain in found if gain > least_gain]

    def _approach(self, pairs: Chosen, count: int) -> None:
        """Give each so many close-ups, and a box that draws on them."""
        if self._survey.can_revisit:
            take_close_ups(self.pilot, self.home, [candidate for candidate, _ in pairs], count)
            self._refit(pairs, rounds=1)

    def _fit(self, pairs: Chosen, rounds: int) -> None:
        self._refit(pairs, rounds)
        best_first = (-self.chooser.merits(self.candidates).max(axis=1)).argsort()
        refitted = [candidate for candidate, _ in pairs]
        self.candidates = merged([self.candidates[n] for n in best_first], refitted)

    def _refit(self, pairs: Chosen, rounds: int) -> None:
        for candidate, name in pairs:
            candidate.fit(self.home, typical_size(self.chooser.names[name]), rounds)


def _tell(stage: str) -> None:
    print(f"zero-shot: {stage}...", file=sys.stderr)
