"""What the rule files may say. Field names are the TOML keys; `docs/homes.md` explains them to users."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from scout_gym.scenes.library import Finish, Model

Range = tuple[float, float]
Count = tuple[int, int]
Names = tuple[str, ...]

Place = Literal[
    "wall",
    "corner",
    "row",
    "middle",
    "hung",
    "window",
    "ceiling",
    "loose",
    "beside",
    "before",
    "across",
    "around",
    "ends",
    "above",
    "on",
]
RELATIVE_PLACES = ("beside", "before", "across", "around", "ends", "above", "on")
ANY_HEIGHT_M = (0.0, 9.0)
Spot = Literal["any", "middle", "back", "front"]


@dataclass(frozen=True)
class FurnitureStep:
    """Puts some objects of one category in a room, or for `at = "row"`, one of each category in order."""

    put: Names
    at: Place
    of: Names = ()
    unless: Names = ()
    count: Count = (1, 1)
    needed: bool = False
    chance: float = 1.0
    weight: float = 1.0
    align: Spot = "any"
    facing: bool = False
    corner: Literal["either", "left", "right"] = "either"
    gap_m: Range = (0.02, 0.06)
    clear_m: float = 0.5
    sides_m: float = 0.0
    headroom_m: float = 0.0
    height_m: Range = (0.0, 0.0)
    turn_deg: float = 0.0
    tall_m: Range = ANY_HEIGHT_M
    then: "tuple[FurnitureStep, ...]" = ()
    by_wall: bool = False  # For `loose`, in generator 2: it keeps to the walls, and out of everything's way.


@dataclass(frozen=True, eq=False)
class Clutter:
    """Small things that may lie on some furniture."""

    put: Names
    on: Names
    weight: float = 1.0
    align: Spot = "any"
    turn_deg: float = 180.0
    most: int = 99
    lowest_m: float = 0.0
    tall_m: Range = (0.0, 0.7)


@dataclass(frozen=True)
class CoveringRule:
    """Finishes to draw from, by name or kind (none: plain paint), and the palette that colours them."""

    palette: str
    finish: Names = ()
    weight: float = 1.0
    height_m: float = 0.0


@dataclass(frozen=True)
class RoomRules:
    """One file in `rooms/`."""

    width_m: Range
    length_m: Range
    floors: tuple[CoveringRule, ...]
    walls: tuple[CoveringRule, ...]
    furniture: tuple[FurnitureStep, ...]
    clutter: tuple[Clutter, ...]
    alone_extra_m: float = 0.0
    opens_from: Names = ()
    doorway_m: tuple[float, ...] = (0.85,)
    windows: Count = (1, 2)
    window_widths_m: tuple[float, ...] = (1.8, 1.2, 0.8)
    sill_m: float = 0.95
    accent_walls: tuple[CoveringRule, ...] = ()
    accent_chance: float = 0.0
    dados: tuple[CoveringRule, ...] = ()
    dado_chance: float = 0.0
    # Generator 2 alone reads these.
    alcove: str = ""
    alcove_chance: float = 0.0
    shelved: tuple[Clutter, ...] = ()


@dataclass(frozen=True)
class Thing:
    """How one category is chosen and painted, wherever it stands."""

    models: Names = ()
    never: Names = ()
    palette: str = ""
    most_in_room: int = 1
    most_in_home: int = 8
    # Generator 2 alone reads these.
    skew_deg: float = 0.0
    unique: bool = False


@dataclass(frozen=True)
class HomePlan:
    """A type of home. The outer door is in its first room."""

    kind: str
    rooms: Names
    weight: float = 1.0
    targets: Count = (30, 40)
    furniture_share: Range = (0.5, 0.6)


@dataclass(frozen=True)
class HomeRules:
    """`home.toml`."""

    plans: tuple[HomePlan, ...]
    twin_share: Range
    least_thickness_m: float
    radius_m: Range
    ceiling_m: Range
    distractors_per_room: int
    palettes: dict[str, Names]
    matched_palettes: Names = ()
    alike: tuple[Names, ...] = ()
    styles: tuple[Names, ...] = ()
    sets: dict[str, Names] = field(default_factory=dict)
    things: dict[str, Thing] = field(default_factory=dict)
    lookalikes: tuple[Names, ...] = ()  # Generator 2 alone reads it.


@dataclass(frozen=True, eq=False)
class Rules:
    """A checked folder of rules, with what they leave of the library's models by category."""

    home: HomeRules
    rooms: dict[str, RoomRules]
    models: dict[str, tuple[Model, ...]]
    things: dict[str, Thing]
    alike: dict[str, Names]
    finishes: Mapping[str, Finish]
