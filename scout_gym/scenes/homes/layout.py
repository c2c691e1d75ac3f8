"""The stored form of a home: plain JSON data that `build_home` turns into a scene without the generator.

Lengths are metres in the world frame, boxes are `[x0, y0, x1, y1]`, and colours are RGB from 0 to 1.
Walls are numbered 0 to 3: north (+Y), west, south, east.

Version 2 adds the keys that are not required. Its distractors are always drawn, its rooms are inside one
plain shell, its glass is coloured, and the camera's bound is a ball about the start.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired, TypedDict

from scout_gym.errors import SceneError, did_you_mean
from scout_gym.scenes import library
from scout_gym.scenes.homes import schema

FORMAT_VERSIONS = (1, 2)
WALL_THICKNESS_M = 0.12
_LARGEST_HOME_M = 100.0

Outlook = Literal["garden", "town", "hills"]


class Covering(TypedDict):
    """A floor's or wall's look: one of the library's finishes, or plain paint for null, times a colour."""

    finish: str | None
    colour: list[float]


class Room(TypedDict):
    kind: str
    box: list[float]
    floor: Covering
    walls: list[Covering]
    dado: Covering | None  # The lower part of all four walls, up to `dado_m`.
    dado_m: float
    light: NotRequired[list[float]]  # It multiplies the colour of everything in the room.
    part_of: NotRequired[int]  # For an alcove, the room that it touches, with no wall between them.


class Opening(TypedDict):
    """A hole through a wall: an open `doorway` between two rooms, a shut outer `door`, or a `window`."""

    kind: Literal["doorway", "door", "window"]
    rooms: list[int]
    wall: Literal[0, 1, 2, 3]  # Of its first room.
    box: list[float]
    z_m: list[float]


class Look(TypedDict):
    """What every object of one category looks like, or every object that names it as its `look`."""

    model: str
    tint: list[float] | None


class Placed(TypedDict):
    id: str
    category: str
    room: int
    pose: list[float]  # x, y, z of the middle of its underside, and yaw_deg.
    on: str  # "floor", "wall", "ceiling" or another object's id.
    shadow_box: list[float] | None  # The level patch that its contact shadow may fall on.
    look: NotRequired[str]


class SunLight(TypedDict):
    towards: list[float]
    colour: list[float]


class Decor(TypedDict):
    """What all the rooms of a home share."""

    sky: list[float]
    ground: list[float]
    suns: list[SunLight]
    trim: list[float]
    door: list[float]
    blind: list[float]
    outlook: Outlook


class Layout(TypedDict):
    format_version: int
    generator_version: int
    name: str
    kind: str
    camera_start: list[float]
    ceiling_m: float
    decor: Decor
    rooms: list[Room]
    openings: list[Opening]
    looks: dict[str, Look]
    targets: list[Placed]
    distractors: list[Placed]


def look_of(layout: Layout, placed: Placed) -> Look:
    return layout["looks"][_look_name(placed)]


def _look_name(placed: Placed) -> str:
    return placed.get("look", placed["category"])


def read_layout(data: Any) -> Layout:
    """A checked copy of a layout that came from a file or a user."""
    version = data.get("format_version") if isinstance(data, Mapping) else None
    if isinstance(version, int) and version not in FORMAT_VERSIONS:
        raise SceneError(
            f"The layout has format version {version}, and this scout_gym reads up to version "
            f"{FORMAT_VERSIONS[-1]}. Upgrade scout_gym."
        )
    layout: Layout = schema.read(Layout, data, "layout")
    for holds, fault in _conditions(layout):
        if not holds:
            raise SceneError(f"The layout of {layout['name']!r} is damaged: {fault}.")
    _check_known("model", [look["model"] for look in layout["looks"].values()], library.catalogue())
    _check_known("finish", [c["finish"] for c in _coverings(layout) if c["finish"]], library.finishes())
    return layout


def _coverings(layout: Layout) -> list[Covering]:
    return [c for room in layout["rooms"] for c in (room["floor"], room["dado"], *room["walls"]) if c]


def _is_box(box: list[float]) -> bool:
    return len(box) == 4 and all(0 < box[axis + 2] - box[axis] < _LARGEST_HOME_M for axis in (0, 1))


def _conditions(layout: Layout) -> Iterable[tuple[bool, str]]:
    """What types alone do not say: each condition, with what to report if it fails."""
    rooms, decor, ceiling_m = range(len(layout["rooms"])), layout["decor"], layout["ceiling_m"]
    yield bool(rooms and layout["targets"]), "it needs a room and a target"
    yield 2 <= ceiling_m <= 10, "ceiling_m must be from 2 to 10"
    triples = [decor["sky"], decor["ground"], decor["trim"], decor["door"], decor["blind"]]
    triples += [triple for sun in decor["suns"] for triple in (sun["towards"], sun["colour"])]
    triples += [covering["colour"] for covering in _coverings(layout)]
    triples += [look["tint"] for look in layout["looks"].values() if look["tint"] is not None]
    triples += [room["light"] for room in layout["rooms"] if "light" in room]
    yield all(len(triple) == 3 for triple in triples), "each colour and direction needs three numbers"
    for index, room in enumerate(layout["rooms"]):
        yield _is_box(room["box"]) and len(room["walls"]) == 4, f"room {index} needs a box and four walls"
        yield not room["dado"] or 0 < room["dado_m"] < ceiling_m, f"room {index}'s dado must fit its walls"
        yield room.get("part_of", 0) in rooms, f"room {index} is part of no room"
    for index, opening in enumerate(layout["openings"]):
        joined, z_m = opening["rooms"], opening["z_m"]
        yield len(joined) in (1, 2) and all(n in rooms for n in joined), f"opening {index} is in no room"
        yield _is_box(opening["box"]), f"opening {index} needs a box"
        yield len(z_m) == 2 and 0 <= z_m[0] < z_m[1] <= ceiling_m, f"opening {index} must fit its wall"
    for placed in layout["targets"] + layout["distractors"]:
        yield placed["room"] in rooms, f"{placed['id']!r} is in no room"
        yield _look_name(placed) in layout["looks"], f"{placed['id']!r} has no entry in looks"
        yield len(placed["pose"]) == 4, f"the pose of {placed['id']!r} needs four numbers"
        yield (
            not placed["shadow_box"] or _is_box(placed["shadow_box"]),
            f"{placed['id']!r} has a bad shadow_box",
        )


def _check_known(noun: str, names: Iterable[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or " A newer scout_gym may have it."
            raise SceneError(f"The layout uses the {noun} {name!r}, which the library lacks.{advice}")
