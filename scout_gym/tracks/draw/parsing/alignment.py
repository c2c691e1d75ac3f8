"""Operators that undo what a generator does to a whole picture: its size, its frame and its colours."""

import cv2
import numpy as np

from scout_gym.tracks.draw.images import fitted, resized
from scout_gym.tracks.draw.parsing.operators import WORKING_PX, Number, Picture, operator
from scout_gym.world.arrays import Array, Image

_SAME_ASPECT = 0.02  # Aspect ratios within this share are the same, so the picture is only resized.
_STRETCH_PREFERENCE = 1.1  # Padding or a crop must match the edges this many times better than stretching.
_EDGES_PX = 256  # The size at which edges are compared.
_REGISTERED = 0.9  # Edges that correlate this well need no drift taken out.
_MOST_DRIFT = 0.12  # A fitted shift, scale or shear over this share of the picture is taken for a bad fit.
_BAR_TOLERANCE, _BAR_STRAYS = 24, 0.002  # A bar is plain if at most this share is so many levels off.


@operator
def trim(drawing: Picture, source: Picture) -> Picture:
    """The drawing in its own frame, less any plain bars that pad it out from the source's shape."""
    drawing = fitted(drawing, WORKING_PX)
    size, shape = np.array(drawing.shape[:2]), np.array(source.shape[:2])
    top, left = ((size - shape * (size / shape).min()) / 2).round().astype(int)
    if max(top, left) < 4:
        return drawing
    rows, columns = np.ones(size[0], bool), np.ones(size[1], bool)
    inner = max(top, left) - 2  # A bar's edge is blurred.
    (rows if top > left else columns)[inner:-inner] = False
    bars = drawing[rows][:, columns].reshape(-1, 3).astype(int)
    strays = np.abs(bars - np.median(bars, axis=0)).max(axis=1) > _BAR_TOLERANCE
    if strays.mean() > _BAR_STRAYS:
        return drawing
    return fitted(drawing[top : size[0] - top, left : size[1] - left], WORKING_PX)


@operator
def align(image: Picture, onto: Picture, *, refine: bool = True) -> Picture:
    """`image` in the frame of `onto`: stretched, padded or cropped, then with any drift taken out.

    The way whose edges match best is taken. Only two pictures of one scene can be refined: not a mask.
    """
    height, width = onto.shape[:2]
    ways, scales = [resized(image, width, height)], (width / image.shape[1], height / image.shape[0])
    if max(scales) / min(scales) > 1 + _SAME_ASPECT:
        ways += [_centred(image, scale, width, height) for scale in scales]
    if len(ways) == 1 and not refine:
        return ways[0]
    wanted = edges(onto)
    likeness = [correlation(edges(way), wanted) for way in ways]
    best = int(np.argmax([likeness[0] * _STRETCH_PREFERENCE, *likeness[1:]]))
    if refine and likeness[best] < _REGISTERED:
        moved = _registered(ways[best], wanted)
        if moved is not None and correlation(edges(moved), wanted) > max(likeness[best] + 0.05, 0.5):
            return moved
    return ways[best]


@operator
def match_colours(image: Picture, like: Picture) -> Picture:
    """`image` with the tint, brightness and saturation of `like`, which is aligned with it.

    The fit leaves out the pixels that differ most, since those are the marks.
    """
    before, after = (resized(picture, 64, 64).reshape(-1, 3).astype(float) for picture in (image, like))
    terms, usual = np.hstack([before, np.ones((len(before), 1))]), np.eye(4, 3)
    fit, pull = usual, np.diag([1, 1, 1, 0]) * 2e3  # Towards no change, for colours that the scene lacks.
    for share in (0.5, 0.7, 0.8):
        errors = np.abs(terms @ fit - after).max(axis=1)
        kept = errors <= max(float(np.quantile(errors, share)), 1.0)
        known = terms[kept]
        fit = np.linalg.solve(known.T @ known + pull, known.T @ after[kept] + pull @ usual)
    return cv2.transform(image, fit.T)


@operator
def copy_of(image: Picture, source: Picture) -> Number:
    """How well its edges match the source's: near 1 for a copy, even a grey or blurred one."""
    return correlation(edges(resized(image, *source.shape[1::-1]), 128), edges(source, 128))


def edges(image: Image, side_px: int = _EDGES_PX) -> Array:
    small = cv2.GaussianBlur(fitted(image, side_px), (3, 3), 0)
    slopes = [
        cv2.convertScaleAbs(cv2.Sobel(small, cv2.CV_16S, *axis), alpha=0.25) for axis in ((1, 0), (0, 1))
    ]
    return np.sqrt(cv2.transform(cv2.add(*slopes).astype(np.float32), np.ones((1, 3))))


def correlation(first: Array, second: Array) -> float:
    a, b = (first - first.mean()).ravel(), (second - second.mean()).ravel()
    return float(a @ b / max(float(np.sqrt((a @ a) * (b @ b))), 1e-6))


def _centred(image: Image, scale: float, width: int, height: int) -> Image:
    scaled = resized(image, max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    shift = np.eye(2, 3)
    shift[:, 2] = np.round((np.array([width, height]) - scaled.shape[1::-1]) / 2)
    return cv2.warpAffine(scaled, shift, (width, height), flags=cv2.INTER_NEAREST)


def _registered(image: Image, wanted: Array) -> Image | None:
    """After the small affine map that best lays its edges on `wanted`; None if there is none."""
    warp, found, side_px = np.eye(2, 3, dtype=np.float32), edges(image), _EDGES_PX
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3
    try:
        for level_px in (_EDGES_PX // 8, _EDGES_PX // 4, _EDGES_PX // 2):
            warp[:, 2] *= level_px / side_px
            side_px, pair = level_px, (fitted(wanted, level_px), fitted(found, level_px))
            warp = cv2.findTransformECC(*pair, warp, cv2.MOTION_AFFINE, stop, None, 3)[1]
    except cv2.error:
        return None
    if np.abs((warp - np.eye(2, 3)) / (1, 1, side_px)).max() > _MOST_DRIFT:
        return None
    warp[:, 2] *= max(image.shape) / side_px
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, image.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
