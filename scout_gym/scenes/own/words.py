"""What a name says, once its exporter's counters, prefixes and defaults are taken away.

The word lists were drawn up from real exports. A word that they lack leaves the decision to shapes.
"""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

from scout_gym.scenes import library
from scout_gym.scenes.names import plain_text

Words = tuple[str, ...]


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NOISE = _listed(
    "clone copy duplicate instance mesh geo geom geometry grp group lod lowpoly highpoly lvl sm static "
    "prefab obj object node primitive model component default untitled unnamed none null tmp parent root "
    "gltf sketchfab armature shape polysurface baked chunk"
)
# Where a thing is, and which variant. At the end of a name, they are no part of its category.
_VARIANTS = _listed(
    "left right front back rear north south east west upper lower main low high new old small medium large "
    "big long short tall wide narrow half full single double round square open closed standard basic plain "
    "first second third"
)
# These may follow a name's head too, but they are part of the category.
_QUALIFIERS = _VARIANTS | _listed(
    "top bottom side inner outer inside outside interior exterior corner end middle case panel tile plank "
    "segment section piece part trim base"
)
_SURFACES = _listed("wall floor flooring parquet ceiling roof ground slab partition")
_OPENINGS = _listed("door doorway doorframe window")
_OF_OPENINGS = _listed("frame glass pane sill handle knob hinge leaf")
_BUILDING = _listed("room house building apartment architecture structure shell environment")
_STRUCTURE = (
    _SURFACES
    | _OPENINGS
    | _BUILDING
    | _listed(
        "stage stair staircase stairway railing banister skirting baseboard cornice molding moulding beam "
        "column pillar terrain sky skybox backdrop background"
    )
)
_COLLECTIONS = _BUILDING | _listed(
    "collection scene layer level storey story area zone home flat interior furniture furnishing prop asset "
    "item stuff decor decoration accessory appliance lighting misc clutter kitchen bedroom bathroom "
    "livingroom lounge office hall hallway study studio"
)
_MORE_THINGS = _listed(
    "light couch closet cupboard bookshelf counter sink refrigerator television picture poster portrait art "
    "carpet blind sconce vent socket outlet trashcan houseplant pc"
)
# Meshes that a game engine uses and never draws: colliders, paths, and coarser levels of detail.
_HELPER = re.compile(r"^U(CX|BX|SP|CP)_|collider|collision|colonly|nav_?mesh|lod_?0*[1-9]", re.IGNORECASE)

_NO_PART_OF_A_NAME = re.compile(
    r"""\.(?i:fbx|obj|dae|blend|glb|gltf|skp|3ds|max|usd[acz]?|stl|ply)\b.*  # An imported file's suffix.
    | \(.*?\) | \[.*?\]
    | (?i:(?<![a-z0-9])(?=[a-f-]*\d)[0-9a-f]{8}[0-9a-f-]*(?![a-z]))  # A hash or a UUID.
    | (?i:(low|high)[ _-]poly) | polySurface
    # What Blender, Maya and 3ds Max call a new shape.
    | (?<![^_-])p?(Cube|Plane|Cylinder|Sphere|Icosphere|Circle|Cone|Torus|Grid|Text|Empty|Vert
        |(B[eé]zier|Nurbs)?(Curve|Circle|Path))(?![a-z])
    | ^(Box|Line|Rectangle|ChamferBox)\d{2,3}$
    """,
    re.VERBOSE,
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"(?<![^\W_])3d(?![^\W_])|[^\W\d_]+")


def words_of(name: str | None, materials: Collection[str] = ()) -> Words:
    """`SM_FloorLampB_01.002` gives `("floor", "lamp")`, and `Cube.004` nothing."""
    name = plain_text(name)[:200]
    if name.endswith("_0"):  # Sketchfab's NAME_MATERIAL_0.
        cuts = (cut for cut, letter in enumerate(name[:-2]) if letter == "_")
        name = next((name[:cut] for cut in cuts if name[cut + 1 : -2] in materials), name)
    # Revit writes `Family name:type:id`, and Maya `namespace:name`.
    for piece in re.split("[:|]", name)[:: 1 if " " in name else -1]:
        found = _WORD.findall(_CAMEL_CASE.sub(" ", _NO_PART_OF_A_NAME.sub(" ", piece)).lower())
        words = [word for word in found if singular(word) not in _NOISE and not re.fullmatch("[a-z]", word)]
        if words:
            return tuple(words)
    return ()


def singular(word: str) -> str:
    for plural, one in (("ies", "y"), ("lves", "lf"), ("(ch|sh|x|ss)es", r"\1"), ("(?<=..[^su])s", "")):
        stem, found = re.subn(f"{plural}$", one, word) if word.endswith("s") else (word, 0)
        if found:
            return stem
    return word


def category_of(words: Words) -> str:
    """Lower-case words joined by underscores, spelled as the library does if it has the category."""
    words = _without_trailing(words, _VARIANTS)
    return _library_spellings().get("".join(words), "_".join(words))


def head(words: Words) -> str:
    """The noun that says what a thing is: `bed` in `oak_bed_double`."""
    return singular(_without_trailing(words, _QUALIFIERS)[-1]) if words else ""


def is_thing(words: Words) -> bool:
    """Whether its head is a known household object."""
    return head(words) in _things()


def is_collection(words: Words) -> bool:
    return head(words) in _COLLECTIONS


def is_surface(words: Words) -> bool:
    """Whether it is a wall, a floor or a ceiling, which are never part of an object as a door can be."""
    return ends_in_surface(words) and says_structure(words) == "yes"


def ends_in_surface(words: Words) -> bool:
    return head(words) in _SURFACES


def is_helper(name: str) -> bool:
    return bool(_HELPER.search(name))


def says_structure(words: Words) -> Literal["yes", "maybe", "no"]:
    """`Oak_Floor` and `wallPanel` do, and `wall_clock` does not. `lampWall` and `wall_brick` may."""
    stems = [singular(word) for word in words]
    last = max((place for place, stem in enumerate(stems) if stem in _STRUCTURE), default=None)
    if last is None:
        return "no"
    allowed = _QUALIFIERS | _OF_OPENINGS if stems[last] in _OPENINGS else _QUALIFIERS
    before, after = set(stems[:last]) - allowed, set(stems[last + 1 :]) - allowed
    if after & _things():
        return "no"
    return "maybe" if after or before & _things() else "yes"


def _without_trailing(words: Words, unwanted: frozenset[str]) -> Words:
    while len(words) > 1 and singular(words[-1]) in unwanted:
        words = words[:-1]
    return words


@cache
def _things() -> frozenset[str]:
    return _MORE_THINGS | {singular(name.rpartition("_")[2]) for name in library.edition(1).categories}


@cache
def _library_spellings() -> dict[str, str]:
    return {name.replace("_", ""): name for name in library.edition(1).categories}
