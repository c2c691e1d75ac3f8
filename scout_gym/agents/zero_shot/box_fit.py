"""Fitting an object's box to the point cloud, one face at a time.

The face is swept through many places. Each has cues, such as how many links between points it would cut, and
how well the box would then fill the detector's. Their weighted sum is the log odds that the face is there.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from scout_gym.agents.zero_shot.reconstruction import Reconstruction, voxels
from scout_gym.agents.zero_shot.sightings import StereoSighting, thinned
from scout_gym.agents.zero_shot.typical import Typical
from scout_gym.agents.zero_shot.weights import Cues, log_odds
from scout_gym.world.arrays import Array

# All were chosen by hand on `val` and `hard-val` homes. If one changes, the weights must be fitted again.
SMALL_M = 0.6  # An object with a shorter diagonal has weights of its own.
_VOXELS, _LINK_VOXELS = 32, 2.0  # Along the object's diagonal, and along a link between two points.
_MOST_POINTS, _MOST_LINKS, _MOST_SIGHTINGS = 4000, 12_000, 5
_STEP, _STEPS_IN, _STEPS_OUT = 0.025, 60, 70  # A face's places, as steps in the log of the box's length.
_LEAST_LENGTH, _MARGINS = 0.015, (0.012, 0.002)  # By the diagonal; by the box's size and by its diagonal.
_BOX_SPREAD, _BOX_SLACK_PX = 0.08, 8  # Of the detector's sides, by its box's size and so much more.
_SIZE_SPREAD, _SIZE_SLACK_M = 0.25, 0.01  # Of the log of a length, after so much is added to it.
_SPAN_BINS, _FREE_REACH_M = 8, 0.12  # Across a face, and to either side of it.
_FLOOR_SLACK_M, _RIM = 0.003, 0.08  # The second is kept clear of the region's end, by the box's length.

_FACES = (2, 0), (0, 0), (0, 1), (1, 0), (1, 1), (2, 1)  # Each is an axis, and its low or high side.
_SCALES = np.exp(_STEP * np.arange(-_STEPS_IN, _STEPS_OUT + 1))
_PLACES = np.arange(_NEVER := len(_SCALES))
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_FACE_SAMPLES = np.array(list(itertools.product((0.15, 0.5, 0.85), repeat=2)))


class Outlined(NamedTuple):
    """One view's points about an object, and whether each is in the segmenter's mask."""

    points_m: Array
    in_mask: Array


@dataclass(eq=False)
class BoxEvidence:
    """What is known about one object, and about the (2, 3) `region_m` round it. It keeps a point a voxel.

    Attributes:
        eyes_m: where it was seen from. A face that is turned away from all of them is a back.
        links: (2, L) numbers of points that are next to each other.
        trusts: a weight for each of the sightings that it uses.
    """

    home: Reconstruction
    region_m: Array
    points_m: Array
    diagonal_m: float
    least_voxel_m: float
    eyes_m: Array
    sightings: Sequence[StereoSighting]
    typical: Typical | None
    outline: Outlined | None

    def __post_init__(self) -> None:
        self.is_small = self.diagonal_m <= SMALL_M
        voxel_m = max(self.diagonal_m / _VOXELS, self.least_voxel_m)
        while len(kept := np.unique(voxels(self.points_m, voxel_m), return_index=True)[1]) > _MOST_POINTS:
            voxel_m *= 1.25
        self.points_m = np.asfortranarray(self.points_m[kept])
        links = KDTree(self.points_m).query_pairs(_LINK_VOXELS * voxel_m, output_type="ndarray")
        self.links = thinned(links, _MOST_LINKS).T.copy()
        sightings = self.sightings[:_MOST_SIGHTINGS]
        self._cameras = np.array([sighting.view.projection for sighting in sightings])
        self._boxes = np.array([sighting.box for sighting in sightings])
        self._size_px = sightings[0].view.size_px
        trusts = np.sqrt([sighting.scores.max() for sighting in sightings])
        self.trusts = trusts / trusts.sum() * np.sqrt(len(trusts))
        self.point_reaches = self.reaches(self.points_m).astype(np.float32)

    def reaches(self, points_m: Array) -> Array:
        """(..., sightings, 4): how far each of (..., 3) points is beyond each side of each 2D box."""
        seen = np.tensordot(points_m, self._cameras[..., :3], (-1, -1)) + self._cameras[..., 3]
        pixels = np.tile((seen[..., :2] / seen[..., 2:].clip(0.02)).clip(0, self._size_px), 2)
        spans_px = np.tile(self._boxes[:, 2:] - self._boxes[:, :2] + _BOX_SLACK_PX, 2)
        return (pixels - self._boxes) * (np.array([-1, -1, 1, 1]) / _BOX_SPREAD / spans_px)


class FaceSweep:
    """The places that one face of a (2, 3) box could take, from the inside out, and their cues.

    A point's *entry* is the number of the first place at which the box holds it. So a running total over the
    entries gives a cue at every place at once.
    """

    def __init__(self, evidence: BoxEvidence, box_m: Array, axis: int, side: int) -> None:
        self._evidence, self._box_m, self.axis, self.side = evidence, box_m.copy(), axis, side
        self._others, self._size_m = [n for n in range(3) if n != axis], box_m[1] - box_m[0]
        diagonal_m = max(float(np.linalg.norm(self._size_m)), 1e-3)
        self._margins_m = _MARGINS[0] * self._size_m + _MARGINS[1] * diagonal_m
        self._lengths_m = max(self._size_m[axis], _LEAST_LENGTH * diagonal_m) * _SCALES
        self.places_m = box_m[1 - side, axis] + (2 * side - 1) * self._lengths_m
        self._boxes_m = np.repeat(box_m[None], _NEVER, axis=0)
        self._boxes_m[:, side, axis] = self.places_m
        is_back = ((2 * side - 1) * (evidence.eyes_m[:, axis] - box_m[:, axis].mean()) < 0).all()
        face = ("bottom", "top")[side] if axis == 2 else "back" if is_back else "side"
        self.kind = f"{'small' if evidence.is_small else 'large'} {face}"
        self._levels, self._between = self._placed(evidence.points_m)
        self._entries = np.where(self._between, self._levels, _NEVER)
        self._counts, inside = _tally(self._entries), np.flatnonzero(self._entries < _NEVER)
        self._inside = inside[self._entries[inside].argsort()]
        self.cues = self._points() | self._cuts() | self._planes() | self._photos()
        self.cues |= self._typical() | self._free()
        sunk_m = evidence.home.floor_m - self.places_m - _LEAST_LENGTH * self._lengths_m
        is_sunk = (face == "bottom") & (sunk_m >= _FLOOR_SLACK_M)
        # Where the region ends, the points do too, which would look like the end of the object.
        room_m = (2 * side - 1) * (evidence.region_m[side, axis] - self.places_m) - _RIM * self._lengths_m
        self.possible = ~is_sunk & (room_m > 0) | (_PLACES == 0)

    def estimate(self) -> tuple[float, float]:
        """The median place, and the mean distance from it, by the box's length there."""
        logits = np.where(self.possible, log_odds(self.kind, self.cues), -np.inf)
        odds = np.exp(logits - logits.max())
        chances = odds / odds.sum()
        length_m = np.interp(0.5, chances.cumsum() - chances / 2, self._lengths_m)
        place_m = np.interp(length_m, self._lengths_m, self.places_m)
        return float(place_m), min(float(chances @ np.abs(self._lengths_m / length_m - 1)), 1)

    def _placed(self, points_m: Array) -> tuple[Array, Array]:
        """The place nearest to each point, and whether the point is between the four adjoining faces."""
        depths_m = (2 * self.side - 1) * (points_m[:, self.axis] - self._box_m[1 - self.side, self.axis])
        levels = (np.log(depths_m.clip(1e-6) / self._lengths_m[0]) / _STEP + 0.5).clip(0, _NEVER).astype(int)
        levels[depths_m < -self._margins_m[self.axis]] = _NEVER
        halves_m, middle_m = self._size_m / 2 + self._margins_m, self._box_m.mean(axis=0)
        first, second = (np.abs(points_m[:, n] - middle_m[n]) < halves_m[n] for n in self._others)
        return levels, first & second

    def _points(self) -> Cues:
        """A face lies on points, and few are just beyond it. On a boxy thing, they span the whole face."""
        counts, spans = self._counts, np.zeros(_NEVER)
        for n in self._others:
            shares = (self._evidence.points_m[self._inside, n] - self._box_m[0, n]) / (self._size_m[n] + 1e-6)
            filled = np.zeros((_NEVER + 1, _SPAN_BINS), bool)
            bins = (shares * _SPAN_BINS).clip(0, _SPAN_BINS - 1).astype(int)
            filled[self._entries[self._inside] + 1, bins] = True
            spans += (filled[1:] | filled[:-1]).mean(axis=1) / 2
        return {
            "length": np.log(_SCALES),
            "points": np.log(counts.cumsum() + 5),
            "gap": np.log1p(_PLACES - np.maximum.accumulate(_PLACES * (counts > 0))),
            "points at the face": np.log1p(counts),
            "points just inside": np.log1p(_window(counts, -2, -1)),
            "points just outside": np.log1p(_window(counts, 1, 2)),
            "points outside": np.log1p(_window(counts, 2, 8)),
            "span": spans,
            "span squared": spans**2,
            "span outside": _window(spans, 3, 3),
        }

    def _cuts(self) -> Cues:
        """A link is cut from where one of its ends comes into the box until the other does."""
        ends = self._entries[self._evidence.links]
        early, late = ends.min(axis=0), ends.max(axis=0)
        return {
            "links cut": np.log((_tally(early) - _tally(late)).cumsum() + 3),
            "links cut by the face": np.log1p((_tally(early[late < _NEVER]) - _tally(late)).cumsum()),
        }

    def _planes(self) -> Cues:
        """A wall or a table's top shows as a peak among the points round the box. Things end at it."""
        around = _tally(self._levels[~self._between & (self._levels > 0)])
        peaks = np.log((_window(around, -1, 1) / 3 + 2) / (_window(around, -10, -3) / 8 + 2)) * (_PLACES >= 6)
        return {
            "plane at the face": peaks,
            "plane just outside": _window(peaks, 2, 2),
            "plane crossed": np.maximum.accumulate(_window(peaks, -3, -3)),
        }

    def _photos(self) -> Cues:
        """The box, and the points in it, should fill the detector's boxes and the segmenter's mask."""
        evidence, moving = self._evidence, _CORNERS[:, self.axis] == self.side
        nothing = np.full((1, len(evidence.trusts), 4), -1 / _BOX_SPREAD, np.float32)
        points = np.maximum.accumulate(np.vstack([nothing, evidence.point_reaches[self._inside]]))
        corners = evidence.reaches(self._boxes_m[:, _CORNERS[moving], (0, 1, 2)].swapaxes(0, 1)).max(axis=0)
        corners = np.maximum(corners, evidence.reaches(self._box_m[_CORNERS[~moving], (0, 1, 2)]).max(axis=0))
        cues = {
            f"{noun} {word} 2D box": np.log1p((sign * reaches).clip(0)).sum(axis=2) @ evidence.trusts
            for noun, reaches in (("points", points[self._counts.cumsum()]), ("corners", corners))
            for word, sign in (("over", 1), ("short of", -1))
        }
        missed = spilled = np.zeros(_NEVER)
        if outline := evidence.outline:
            levels, between = self._placed(outline.points_m)
            held, spilled = (
                _tally(levels[between & kept]).cumsum() / max(outline.in_mask.sum(), 1)
                for kept in (outline.in_mask, ~outline.in_mask)
            )
            missed, spilled = np.log(1.02 - held), np.log(0.05 + spilled)
        return cues | {"mask missed": missed, "points outside mask": spilled}

    def _typical(self) -> Cues:
        typical, errors = self._evidence.typical, np.zeros((_NEVER, 3))
        if typical:
            sizes_m, typical_m = ordered_sizes_m(self._boxes_m), np.array(typical[:3])
            errors = np.log((sizes_m + _SIZE_SLACK_M) / (typical_m + _SIZE_SLACK_M)) / _SIZE_SPREAD
        heights = (self.places_m - self._evidence.home.floor_m) / (0.02 * self._lengths_m)
        on_floor = np.exp(-(heights**2)) * self.kind.endswith("bottom")
        return {
            "size misfit": np.log1p(errors**2).sum(axis=1),
            "shape misfit": np.log1p((2 * (errors[:, 0] - errors[:, 1])) ** 2),
            "on the floor": on_floor,
            "on the floor, as is typical": on_floor * bool(typical and typical.rests == "floor"),
        }

    def _free(self) -> Cues:
        """Furniture holds little space that was seen to be empty. For small things the grid is too coarse."""
        free, lengths_m = np.zeros(_NEVER), self._lengths_m
        if not self._evidence.is_small:
            samples_m = np.empty((_NEVER, len(_FACE_SAMPLES), 3))
            samples_m[..., self.axis] = self.places_m[:, None]
            samples_m[..., self._others] = (
                self._box_m[0, self._others] + _FACE_SAMPLES * self._size_m[self._others]
            )
            free = self._evidence.home.is_free(samples_m).mean(axis=1)
        return {
            "free space inside": (free * _SCALES).cumsum() * _STEP / _SCALES,
            "free space outside": np.interp(lengths_m + _FREE_REACH_M, lengths_m, free),
            "free space just inside": np.interp(lengths_m - _FREE_REACH_M, lengths_m, free),
        }


def fit_box(
    evidence: BoxEvidence, box_m: Array, rounds: int, sweeps: list[FaceSweep] | None = None
) -> tuple[Array, float]:
    """The box after each face has been moved so many times, and the sum of their doubts. Fills `sweeps`."""
    box_m, doubts = box_m.copy(), np.zeros((2, 3))
    for axis, side in _FACES * rounds:
        sweep = FaceSweep(evidence, box_m, axis, side)
        box_m[side, axis], doubts[side, axis] = sweep.estimate()
        if sweeps is not None:
            sweeps.append(sweep)
    return box_m, float(doubts.sum())


def ordered_sizes_m(boxes_m: Array) -> Array:
    """The length, width and height of (N, 2, 3) boxes."""
    x_m, y_m, z_m = (boxes_m[:, 1] - boxes_m[:, 0]).T
    return np.column_stack([np.maximum(x_m, y_m), np.minimum(x_m, y_m), z_m])


def _tally(places: Array) -> Array:
    return np.bincount(places, minlength=_NEVER + 1)[:_NEVER]


def _window(values: Array, first: int, last: int) -> Array:
    """For each place, the sum of the values from `first` to `last` places after it."""
    totals = np.append(0, values.cumsum())
    return totals.take(_PLACES + last + 1, mode="clip") - totals.take(_PLACES + first, mode="clip")
