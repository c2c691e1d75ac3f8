"""Joining what single photos show into candidate objects, each with a box along the walls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from scout_gym.agents.zero_shot.stereo import StereoView
from scout_gym.mapping.zero_shot.perception import box_overlaps
from scout_gym.world.arrays import Array

# All were chosen by hand on `val` and `hard-val` homes.
_LEAST_POINTS, _ROUGH_POINTS, _FINE_POINTS = 6, 200, 1500  # Of one sighting: without a mask, and with one.
_FLOOR_M, _ON_FLOOR_SHARE = 0.03, 0.9  # A box whose points are nearly all so near the floor holds a rug.
_NEAR_PERCENTILE, _DEPTH_SPAN = 35, 0.55  # Where an object is in a box, and its half depth by the box's size.
_BORDER_SHARE, _CUT_WEIGHT = 0.012, 0.5  # A box so near the frame's edge is cut off, and a poorer seed.
_SAME_OVERLAP, _SAME_DEPTH = 0.4, 0.4  # A sighting's IoU with a candidate, and its offset by their size.
_SAME_VOLUME = 0.35  # The IoU at which two candidates are one.
_LINK_SHARE, _LEAST_PART = (
    0.11,
    0.12,
)  # Points so near, by the object's size, are of one part; small parts go.
_TRIM_PERCENT = 0.7


@dataclass(eq=False)
class StereoSighting:
    """One of the detector's boxes, its scores, and the points that stereo puts on its object."""

    view: StereoView
    box: Array
    scores: Array
    points_m: Array

    @property
    def is_cut_off(self) -> bool:
        size_px = np.array([self.view.lens.width, self.view.lens.height])
        return bool((np.minimum(self.box[:2], size_px - self.box[2:]) < _BORDER_SHARE * size_px).any())


@dataclass(eq=False)
class CloseLook(StereoSighting):
    """A sighting that was made on purpose. It may have been labelled, and its points cut down to a mask."""

    logits: Array | None = None
    mask: Array | None = None


@dataclass(eq=False)
class StereoCandidate:
    sightings: list[StereoSighting]
    looks: list[CloseLook] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.seeds = self.sightings[:1]  # Its own and those of the repeats that it took in.
        self.refit()

    def add(self, look: CloseLook) -> None:
        self.looks.append(look)
        self.refit()

    def refit(self) -> None:
        """Set `points_m` and the (2, 3) `box_m`, from its outlined looks or else its best sighting."""
        best = self.outlined or self.looks[:1] or self.sightings[:1]
        self.points_m = np.vstack([seen.points_m for seen in best])
        self.box_m = np.percentile(self.points_m, [_TRIM_PERCENT, 100 - _TRIM_PERCENT], axis=0)

    @property
    def outlined(self) -> list[CloseLook]:
        return [look for look in self.looks if look.mask is not None]

    @property
    def centre_m(self) -> Array:
        return self.box_m.mean(axis=0)

    @property
    def diagonal_m(self) -> float:
        return float(np.linalg.norm(self.box_m[1] - self.box_m[0]))

    def box_in(self, view: StereoView) -> Array:
        """The part of a view that it should take up."""
        return _outline_box(view, self.points_m)


def sightings_in(view: StereoView, boxes: Array, scores: Array, floor_m: float) -> list[StereoSighting]:
    """Without a mask, a box's object is taken to be the nearer points about its middle."""
    rows, columns = np.nonzero(np.isfinite(view.depth_m))
    pixels, depths_m = np.column_stack([columns, rows]) + 0.5, view.depth_m[rows, columns]
    points_m, sightings = view.points_m(pixels, depths_m), []
    for box, score in zip(boxes, scores, strict=True):
        inside = np.flatnonzero((columns >= box[0]) & (columns < box[2]) & (rows >= box[1]) & (rows < box[3]))
        if len(inside) < _LEAST_POINTS:
            continue
        raised = points_m[inside, 2] > floor_m + _FLOOR_M
        inside = inside[raised] if raised.mean() > 1 - _ON_FLOOR_SHARE else inside
        offsets = (pixels[inside] - (box[:2] + box[2:]) / 2) / (box[2:] - box[:2])
        weights = np.exp(-8 * (offsets**2).sum(axis=1))
        depth_m = np.percentile(depths_m[inside], _NEAR_PERCENTILE, weights=weights, method="inverted_cdf")
        size_m = (box[2:] - box[:2]).max() * depth_m / view.lens.focal_px
        inside = inside[np.abs(depths_m[inside] - depth_m) < _DEPTH_SPAN * size_m]
        if len(inside) >= _LEAST_POINTS:
            sightings.append(StereoSighting(view, box, score, _thinned(points_m[inside], _ROUGH_POINTS)))
    return sightings


def masked_points_m(view: StereoView, mask: Array) -> Array | None:
    """The points in a mask, less the specks that false matches and the background leave. None if too few."""
    rows, columns = np.nonzero(mask & np.isfinite(view.depth_m))
    if len(rows) < _LEAST_POINTS:
        return None
    pixels, depths_m = np.column_stack([columns, rows]) + 0.5, view.depth_m[rows, columns]
    points_m = _thinned(view.points_m(pixels, depths_m), _FINE_POINTS)
    size_m = np.linalg.norm(np.ptp(pixels, axis=0)) * np.median(depths_m) / view.lens.focal_px
    links = KDTree(points_m).query_pairs(_LINK_SHARE * size_m, output_type="ndarray")
    parts = csgraph.connected_components(coo_array((np.ones(len(links)), links.T), (len(points_m),) * 2))[1]
    counts = np.bincount(parts)
    return points_m[counts[parts] >= _LEAST_PART * counts.max()]


def join(
    tried: Sequence[StereoCandidate], sightings: Sequence[StereoSighting], name_count: int
) -> list[StereoCandidate]:
    """The tried candidates, less repeats, and new ones from the sightings that none of them explains."""
    candidates: list[StereoCandidate] = []
    for candidate in sorted(tried, key=lambda c: (-len(c.outlined), -len(c.looks))):
        same = (c for c in candidates if box_overlaps(_padded(c), _padded(candidate)) > _SAME_VOLUME)
        if (twin := next(same, None)) is None:
            candidates.append(candidate)
        else:
            twin.looks += candidate.looks
            twin.seeds += candidate.seeds
            twin.refit()
    pool = _Pool(sorted(sightings, key=lambda s: -s.scores[:name_count].max() * _CUT_WEIGHT**s.is_cut_off))
    for candidate in candidates:
        candidate.sightings = list(dict.fromkeys([candidate.sightings[0], *pool.take(candidate)]))
        pool.remove(candidate.seeds)
    while seed := pool.pop():
        candidates.append(StereoCandidate([seed]))
        candidates[-1].sightings += pool.take(candidates[-1])
    return candidates


class _Pool:
    """The sightings that no candidate has taken yet, best first."""

    def __init__(self, sightings: list[StereoSighting]) -> None:
        self._sightings, self._free = sightings, np.ones(len(sightings), bool)
        self._middles_m = np.array([s.points_m.mean(axis=0) for s in sightings]).reshape(-1, 3)

    def pop(self) -> StereoSighting | None:
        if not self._free.any():
            return None
        self._free[first := self._free.argmax()] = False
        return self._sightings[first]

    def remove(self, sightings: list[StereoSighting]) -> None:
        self._free[[self._sightings.index(sighting) for sighting in sightings]] = False

    def take(self, candidate: StereoCandidate) -> Iterable[StereoSighting]:
        """Those that are where the candidate is, and whose boxes it would fill."""
        beyond_m = np.linalg.norm(self._middles_m - self._middles_m.clip(*candidate.box_m), axis=1)
        for number in np.flatnonzero(self._free & (beyond_m < _SAME_DEPTH * candidate.diagonal_m)):
            sighting = self._sightings[number]
            if box_overlaps(candidate.box_in(sighting.view), sighting.box) > _SAME_OVERLAP:
                self._free[number] = False
                yield sighting


def _outline_box(view: StereoView, points_m: Array) -> Array:
    pixels, size_px = (
        view.project(_thinned(points_m, 2 * _ROUGH_POINTS))[0],
        (view.lens.width, view.lens.height),
    )
    return np.concatenate([pixels.min(axis=0).clip(0, size_px), pixels.max(axis=0).clip(0, size_px)])


def _padded(candidate: StereoCandidate) -> Array:
    """Its box with a margin, or flat things would never overlap."""
    return (candidate.box_m + np.array([[-0.04], [0.04]]) * candidate.diagonal_m).ravel()


def _thinned(points_m: Array, most: int) -> Array:
    return points_m[:: (len(points_m) - 1) // most + 1]
