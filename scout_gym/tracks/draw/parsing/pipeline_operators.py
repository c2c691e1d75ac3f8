"""ProVisE's 41 operators, under its names and with its parameters, for the pipelines in its benchmark files.

Their sizes are in the pictures' own pixels, so nothing is scaled first. Where one of ours does the same, it
does the work. A parameter that is named after one of `CONTEXT` is given by the question, not by the file.
"""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import AfterValidator, Field

from scout_gym.tracks.draw.parsing import choices as deciding
from scout_gym.tracks.draw.parsing import lines, measures, pictures, shapes
from scout_gym.tracks.draw.parsing.operators import (
    Ambiguous,
    Blobs,
    Box,
    Choices,
    Components,
    Count,
    Flag,
    Label,
    Mask,
    Measurement,
    Noncompliant,
    Number,
    Operator,
    Picture,
    Pictures,
    Point,
    Points,
    Route,
    operator,
)
from scout_gym.tracks.draw.parsing.shapes import Share
from scout_gym.world.arrays import Array

PIPELINE_OPERATORS: dict[str, Operator] = {}
CONTEXT = {"drawing": "image", "sources": "images", "choices": "choices", "any_choices": "choices"}
_operator = partial(operator, table=PIPELINE_OPERATORS)


def _odd(size: int) -> int:
    if size % 2 == 0:
        raise ValueError("it must be odd")
    return size


def _regular(expression: str) -> str:
    try:
        return re.compile(expression).pattern
    except re.error as cause:
        raise ValueError(f"it must be a regular expression ({cause})") from None


Blob = Annotated[Components, "blob"]
Pixel = Annotated[Array, "pixel"]
Pixels = Annotated[Array, "pixels"]
PixelBox = Annotated[Array, "box in pixels"]
PixelLines = Annotated[list[Array], "lines in pixels"]
PixelLine = Annotated[Array, "line in pixels"]
Amount = Annotated[float, Field(ge=0)]
Size = Annotated[int, Field(ge=0, le=10_000)]
Padding = Annotated[float, Field(ge=0, le=10)]
Kernel = Annotated[int, Field(ge=1, le=31), AfterValidator(_odd)]
Clip = Literal["", "clip-ViT-B-32", "sentence-transformers/clip-ViT-B-32", "openai/clip-vit-base-patch32"]
"""All name one set of weights. A benchmark's file cannot have any others downloaded."""

_MOTIONS = {
    "translation": cv2.MOTION_TRANSLATION,
    "euclidean": cv2.MOTION_EUCLIDEAN,
    "affine": cv2.MOTION_AFFINE,
}
_MORPHOLOGY = {
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "dilate": cv2.MORPH_DILATE,
    "erode": cv2.MORPH_ERODE,
}
_RELATION_WORDS = {
    "above": "above|over|on top",
    "below": "below|under|beneath",
    "overlapping": "overlap|intersect|blocking|occlud",
    "near": "near|close|shortest",
    "far": "far|furthest|longest",
}
"""What a choice may say for a relation. They are the words that ProVisE looks for."""


# Pictures


@_operator
def load_generated(drawing: Picture) -> Picture:
    return drawing


@_operator
def load_source(sources: Pictures, *, index: Size = 0) -> Picture:
    return sources[index]


@_operator
def align_to_reference(
    image: Picture,
    reference: Picture,
    *,
    motion: Literal["translation", "euclidean", "affine"] = "euclidean",
    iterations: Annotated[int, Field(ge=1, le=1000)] = 100,
    epsilon: Annotated[float, Field(gt=0, le=0.1)] = 1e-5,
) -> Picture:
    size, stop = (
        reference.shape[1::-1],
        (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, iterations, epsilon),
    )
    image = cv2.resize(image, size, interpolation=cv2.INTER_LANCZOS4)
    wanted, found = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (reference, image))
    try:
        warp = cv2.findTransformECC(wanted, found, np.eye(2, 3, dtype=np.float32), _MOTIONS[motion], stop)[1]
    except cv2.error:  # It did not converge.
        return image
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, size, flags=flags, borderMode=cv2.BORDER_REFLECT)


@_operator
def crop_around_component(
    image: Picture,
    blob: Blob,
    *,
    pad_x: Padding = 0.5,
    pad_y: Padding = 2.0,
    min_width: Size = 0,
    min_height: Size = 0,
) -> Picture:
    margin = np.maximum(np.rint(blob.boxes[0, 2:] * (pad_x, pad_y)), (min_width // 2, min_height // 2))
    left, top, right, bottom = (component_bbox(blob) + np.stack([-margin, margin])).clip(0).astype(int).flat
    return image[top:bottom, left:right]


@_operator
def crop_dimension_label(
    image: Picture,
    line: Blob,
    *,
    minor_pad: Padding = 4.0,
    major_pad: Padding = 0.75,
    min_minor: Size = 512,
    min_major: Size = 192,
) -> Picture:
    sides = line.boxes[0, 2:]
    order = slice(None, None, -1 if sides[1] > sides[0] else 1)
    padded = np.rint(sides * (1 + 2 * np.array([major_pad, minor_pad])[order]))
    size = np.maximum(padded, (min_major, min_minor)[order])
    corner = np.minimum(np.rint(component_bbox(line).mean(axis=0) - size / 2), image.shape[1::-1] - size)
    (left, top), (width, height) = corner.clip(0).astype(int), size.astype(int)
    return image[top : top + height, left : left + width]


# Masks


@_operator
def hsv_color_mask(image: Picture, *, lower: pictures.Hsv, upper: pictures.Hsv) -> Mask:
    return pictures.in_hsv_range(image, low=lower, high=upper)


@_operator
def image_difference_mask(
    image: Picture, reference: Picture, *, threshold: Size = 28, blur_kernel: Kernel = 3
) -> Mask:
    first, second = (cv2.GaussianBlur(each, (blur_kernel, blur_kernel), 0) for each in (image, reference))
    return cv2.cvtColor(cv2.absdiff(first, second), cv2.COLOR_RGB2GRAY) >= threshold


@_operator
def morphology(
    mask: Mask,
    *,
    operation: Literal["open", "close", "dilate", "erode"],
    kernel_size: Kernel = 3,
    iterations: Annotated[int, Field(ge=1, le=10)] = 1,
) -> Mask:
    square = np.ones((kernel_size, kernel_size), np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8), _MORPHOLOGY[operation], square, iterations=iterations) > 0


operator(shapes.without, PIPELINE_OPERATORS, "mask_subtract")
operator(shapes.union, PIPELINE_OPERATORS, "mask_union")
operator(shapes.intersection, PIPELINE_OPERATORS, "mask_intersection")
operator(shapes.area, PIPELINE_OPERATORS, "mask_area_ratio")


@_operator
def skeletonize_mask(mask: Mask, *, max_iterations: Size = 2048) -> Mask:
    """Our thinning always ends, so it needs no limit."""
    return lines.skeleton(mask)


@_operator
def color_presence(mask: Mask, *, min_pixels: Amount = 50) -> Flag:
    return bool(mask.sum() >= min_pixels)


@_operator
def point_in_mask(
    point: Pixel, mask: Mask, *, radius: Size = 24, min_fraction: Share = 0.03, min_mask_pixels: Amount = 200
) -> Flag:
    if mask.sum() < min_mask_pixels:
        raise Noncompliant("The region is not marked, or is too small.")
    x, y = np.rint(point).astype(int)
    around = mask[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
    return bool(around.any() and around.mean() >= min_fraction)


# Components


@_operator
def connected_components(mask: Mask, *, connectivity: Literal[4, 8] = 8) -> Blobs:
    return Components.of(mask, connectivity)


@_operator
def filter_components(
    found: Blobs,
    *,
    min_area: Amount = 0,
    max_area: Amount = math.inf,
    min_fill_ratio: Share = 0,
    min_compactness: Share = 0,
) -> Blobs:
    fill, squareness = _fill_and_squareness(found)
    sized = (min_area <= found.areas) & (found.areas <= max_area)
    return found.where(sized & (fill >= min_fill_ratio) & (squareness >= min_compactness))


@_operator
def count_components(
    found: Blobs, *, min_relative_area: Amount = 0.25, max_relative_area: Amount = 3.0
) -> Count:
    return shapes.count(shapes.typical(found, low=min_relative_area, high=max_relative_area))


@_operator
def select_largest(
    found: Blobs, *, ambiguity_ratio: Share = 1.0, empty_error: str = "", ambiguous_error: str = ""
) -> Blob:
    rival = ambiguity_ratio if ambiguity_ratio < 1 else math.inf
    return _foremost(found, found.areas, rival, empty_error, ambiguous_error)


@_operator
def select_largest_compact(
    found: Blobs, *, ambiguity_ratio: Share = 0.85, empty_error: str = "", ambiguous_error: str = ""
) -> Blob:
    fill, squareness = _fill_and_squareness(found)
    return _foremost(found, found.areas * fill * squareness, ambiguity_ratio, empty_error, ambiguous_error)


def _fill_and_squareness(found: Components) -> tuple[Array, Array]:
    short, long = np.sort(found.boxes[:, 2:], axis=1).T
    return found.areas / (short * long), short / long


def _foremost(found: Components, scores: Array, rival: float, if_none: str, if_tied: str) -> Components:
    order = np.argsort(-scores, kind="stable")
    if not len(order):
        raise Noncompliant(if_none or shapes.NO_MARK)
    if len(order) > 1 and scores[order[1]] >= rival * scores[order[0]]:
        raise Ambiguous(if_tied or shapes.RIVAL_MARKS)
    return found.where(order[:1])


# Places. Each is an array of (x, y) pixels until it is normalised.


@_operator
def component_centroid(blob: Blob) -> Pixel:
    return blob.centres[0]


@_operator
def components_centroids(found: Blobs) -> Pixels:
    return found.centres


@_operator
def component_bbox(blob: Blob) -> PixelBox:
    return blob.boxes[0].reshape(2, 2).cumsum(axis=0)


@_operator
def mask_bbox(mask: Mask) -> PixelBox:
    return np.rint(np.reshape(shapes.bounds(mask), (2, 2)) * mask.shape[::-1])


@_operator
def mask_endpoints(mask: Mask) -> Pixels:
    return _in_pixels(lines.stroke_ends(mask), mask)


@_operator
def hough_lines(
    mask: Mask, *, threshold: Size = 30, min_line_length: Size = 20, max_line_gap: Size = 10
) -> PixelLines:
    return list(lines.hough(mask, threshold, min_line_length, max_line_gap))


@_operator
def select_longest_line(found: PixelLines) -> PixelLine:
    if not found:
        raise Noncompliant(lines.NO_LINE)
    return max(found, key=lambda ends: math.dist(*ends))


@_operator
def line_endpoints(line: PixelLine) -> Pixels:
    return line


@_operator
def line_angle(line: PixelLine) -> Number:
    across, down = line[1] - line[0]
    return math.degrees(math.atan2(down, across))


@_operator
def normalize_point(point: Pixel, image: Picture) -> Point:
    return _in_fractions(point, image).tolist()


@_operator
def normalize_points(points: Pixels, image: Picture) -> Points:
    return _in_fractions(points, image).tolist()


@_operator
def normalize_polyline(points: Pixels, image: Picture) -> Route:
    return _in_fractions(points, image).tolist()


@_operator
def normalize_bbox(box: PixelBox, image: Picture) -> Box:
    return _in_fractions(box, image).ravel().tolist()


def _in_fractions(pixels: Array, image: Array) -> Array:
    """ProVisE puts 1 at the middle of the last pixel."""
    if not pixels.size:
        raise Noncompliant(shapes.NO_MARK)
    return pixels / np.maximum(np.subtract(image.shape[1::-1], 1), 1)


def _in_pixels(fractions: Sequence[Sequence[float]], mask: Array) -> Array:
    return np.rint(np.multiply(fractions, mask.shape[::-1]) - 0.5)


# Choices


@_operator
def component_relation(
    subject: Blob,
    reference: Blob,
    drawing: Picture,
    *,
    mode: Literal["dominant_axis", "horizontal", "vertical", "distance"] = "dominant_axis",
    overlap_threshold: Share = 0.25,
    near_threshold: Share = 0.2,
) -> Label:
    boxes = np.stack([component_bbox(subject), component_bbox(reference)])
    common = (boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0)).clip(0).prod()
    if common / (boxes[:, 1] - boxes[:, 0]).prod(axis=1).min() >= overlap_threshold:
        return "overlapping"
    across, down = subject.centres[0] - reference.centres[0]
    if mode == "distance":
        return (
            "near" if math.hypot(across, down) <= near_threshold * math.hypot(*drawing.shape[:2]) else "far"
        )
    if mode == "horizontal" or (mode == "dominant_axis" and abs(across) >= abs(down)):
        return "left" if across < 0 else "right"
    return "above" if down < 0 else "below"


@_operator
def map_relation_to_choice(relation: Label, any_choices: Choices, *, ambiguity_error: str = "") -> Label:
    words = _RELATION_WORDS.get(relation, re.escape(relation))
    labels = [each.label for each in any_choices if re.search(words, (each.text or each.label).lower())]
    if any_choices and len(labels) != 1:
        raise Ambiguous(ambiguity_error or f"{len(labels)} of the choices say {relation}.")
    return labels[0] if labels else relation


@_operator
def map_count_to_choice(count: Count, choices: Choices, *, ambiguity_error: str = "") -> Label:
    try:
        return deciding.choice_with_count(count, choices)
    except Ambiguous as cause:
        raise Ambiguous(ambiguity_error or str(cause)) from None


@_operator
def clip_match_choices(
    image: Picture, choices: Choices, *, model: Clip = "", min_score: float = 0.0, min_margin: Amount = 0.015
) -> Label:
    cosines = deciding.clip_cosines(image, [choice.text or choice.label for choice in choices])
    return choices[_likest(cosines, min_score, min_margin)].label


@_operator
def clip_match_source_images(
    image: Picture,
    sources: Pictures,
    any_choices: Choices,
    *,
    model: Clip = "",
    candidate_start_index: Size = 1,
    min_score: float = 0.0,
    min_margin: Amount = 0.015,
) -> Label:
    best = _likest(
        deciding.clip_cosines(image, images=sources[candidate_start_index:]), min_score, min_margin
    )
    return any_choices[best].label if any_choices else str(best)


def _likest(cosines: Sequence[float], least: float, lead: float) -> int:
    if max(cosines) < least:
        raise Ambiguous("It is like none of the choices.")
    return deciding.best_of(cosines, lead, "It is equally like two of the choices.")


# Lengths


@_operator
def ocr_measurement(
    image: Picture,
    drawing: Picture,
    *,
    min_confidence: Share = 0.35,
    unit_hint: str = "",
    numeric_pattern: Annotated[str, AfterValidator(_regular)] = "",
) -> Measurement:
    """Where the crop has no number with a unit, the whole drawing is searched for one."""
    found = measures.written_in(image, min_confidence, numeric_pattern)
    if not (found and found["unit"]) and not np.array_equal(image, drawing):
        elsewhere = measures.written_in(drawing, min_confidence, numeric_pattern)
        found = elsewhere if elsewhere and elsewhere["unit"] else found
    return measures.with_unit(found, unit_hint.strip().lower())


@_operator
def validate_dimension_extent(
    length: Measurement,
    thing: Blob,
    line: Blob,
    *,
    min_line_elongation: measures.Elongation = 2.5,
    min_anchor_area: Amount = 30,
) -> Measurement:
    measures.check_dimension([thing.mask], line.mask, min_line_elongation, min_anchor_area)
    return length


@_operator
def validate_dimension_between(
    length: Measurement,
    first: Blob,
    second: Blob,
    line: Blob,
    *,
    min_line_elongation: measures.Elongation = 2.5,
    min_anchor_area: Amount = 30,
) -> Measurement:
    measures.check_dimension([first.mask, second.mask], line.mask, min_line_elongation, min_anchor_area)
    return length
