"""What is taken in a room: solid things, the space that they need left clear, and the way between doors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scout_gym.scenes.homes.rects import (
    Rect,
    Span,
    centred,
    cos_sin,
    gaps,
    grown,
    in_all_frames,
    middle,
    overlap,
    to_world,
    turned_size,
)
from scout_gym.scenes.homes.rules.model import Clutter, RoomRules
from scout_gym.scenes.library import Model

WALL_GAP_M = 0.02  # Furniture stands just clear of the skirting.
HEAD_HEIGHT_M = 1.9
WALKED_ON_M = 0.03  # A rug may lie where space is kept clear.
_TOUCH_M = 1e-4
PASSAGE_M = 0.5  # The narrowest gap that a person walks through.


class Position(NamedTuple):
    """A place for a model, in one of the room's four frames.

    `rect` is upright in the frame and holds the model, which is turned by `turn_deg` about its middle.
    `clear` is kept free of other things over the heights `clear_z`. `ground` is the level patch under it.
    """

    model: Model
    frame: int
    rect: Rect
    z: float = 0.0
    turn_deg: float = 0.0
    on: "Item | str" = "floor"
    ground: Rect | None = None
    clear: Rect | None = None
    clear_z: Span = (0.0, 1.0)

    def turned(
        self, angle_deg: float, pivot_x: float, pivot_y: float, shift: Span = (0.0, 0.0)
    ) -> "Position":
        """Turned about a point of its frame, and then shifted. It keeps nothing clear."""
        (x, y), (cos, sin) = middle(self.rect), cos_sin(angle_deg)
        dx, dy, turn_deg = x - pivot_x, y - pivot_y, self.turn_deg + angle_deg
        x, y = pivot_x + cos * dx - sin * dy + shift[0], pivot_y + sin * dx + cos * dy + shift[1]
        rect = centred(x, y, *turned_size(*self.model.size_m[:2], turn_deg))
        # No upright rectangle outlines a turned surface, so there the shadow stays under the object.
        ground = rect if isinstance(self.on, Item) else self.ground
        return self._replace(rect=rect, turn_deg=turn_deg, ground=ground, clear=None)


@dataclass(eq=False, slots=True)
class Item:
    """An object that has been placed."""

    at: Position
    category: str
    room: int
    is_target: bool
    load: int = 0  # How many things rest on it.
    faces: "Item | None" = None  # For a seat, the table that it was put at.


# x0, y0, x1, y1, z0, z1, whether it is solid, and whose it is. Plain tuples are the quickest to scan.
_Block = tuple[float, float, float, float, float, float, bool, Item | None]


class Space:
    """One room. Each block is kept in all four frames, so that no query has to turn anything."""

    def __init__(self, index: int, kind: str, rules: RoomRules, box: Rect, ceiling_m: float) -> None:
        self.index, self.kind, self.rules, self.ceiling_m = index, kind, rules, ceiling_m
        self.boxes = in_all_frames(box)
        self.doors: list[tuple[int, float, float]] = []  # The wall of each, and its ends in that frame.
        self.windows: list[tuple[int, float]] = []  # The wall of each, and its middle in that frame.
        self.clutter_counts: defaultdict[Clutter, int] = defaultdict(int)
        self.part_of: Space | None = None  # For an alcove, its room.
        self.turned_hosts = False  # Whether things may rest on furniture that stands at an angle.
        self.contents: list[Item] = []
        self.blocks: tuple[list[_Block], ...] = ([], [], [], [])

    def reserve(
        self, frame: int, rect: Rect, z: Span, solid: bool = False, owner: Item | None = None
    ) -> None:
        rest = (*z, solid, owner)
        for blocks, turned in zip(self.blocks, in_all_frames(to_world(frame, rect)), strict=True):
            blocks.append(turned + rest)

    def add(self, item: Item) -> None:
        self.contents.append(item)
        self.occupy(item)

    def occupy(self, item: Item) -> None:
        at = item.at
        self.reserve(at.frame, at.rect, (at.z, at.z + at.model.size_m[2]), True, item)
        if at.clear:
            self.reserve(at.frame, at.clear, at.clear_z, False, item)

    def vacate(self, items: Sequence[Item]) -> None:
        """Free the space that these take, so that they can `occupy` another."""
        for blocks in self.blocks:
            blocks[:] = [block for block in blocks if block[7] not in items]

    def remove_last(self) -> Item:
        item = self.contents.pop()
        for blocks in self.blocks:
            while blocks and blocks[-1][7] is item:
                blocks.pop()
        return item

    def holds(self, frame: int, rect: Rect) -> bool:
        x0, y0, x1, y1 = self.boxes[frame]
        inset = WALL_GAP_M - _TOUCH_M
        return min(rect[0] - x0, rect[1] - y0, x1 - rect[2], y1 - rect[3]) >= inset

    def is_free(
        self, frame: int, rect: Rect, z: Span, *, solids_only: bool = False, beside: Item | None = None
    ) -> bool:
        """Whether a box meets nothing. What `beside` takes or keeps clear does not count."""
        x0, y0, x1, y1 = rect[0] + _TOUCH_M, rect[1] + _TOUCH_M, rect[2] - _TOUCH_M, rect[3] - _TOUCH_M
        z0, z1 = z[0] + _TOUCH_M, z[1] - _TOUCH_M
        for b in self.blocks[frame]:
            meets = b[0] < x1 and x0 < b[2] and b[1] < y1 and y0 < b[3] and b[4] < z1 and z0 < b[5]
            if meets and (b[6] or not solids_only) and (beside is None or b[7] is not beside):
                return False
        return True

    def fits(self, at: Position, beside: Item | None = None) -> bool:
        """Whether a standing object and the space that it needs are inside the room and free."""
        top = at.z + at.model.size_m[2]
        return (
            self.holds(at.frame, at.rect)
            and self.is_free(at.frame, at.rect, (at.z, top), solids_only=top < WALKED_ON_M, beside=beside)
            and (at.clear is None or self.holds(at.frame, at.clear))
            and (at.clear is None or self.is_free(at.frame, at.clear, at.clear_z, solids_only=True))
        )

    def has_floor_for(self, at: Position) -> bool:
        """Like `fits`, but it may stand in front of other furniture. Doors and windows stay clear."""
        z = at.z, at.z + at.model.size_m[2]
        kept_clear = (b for b in self.blocks[at.frame] if b[7] is None and b[4] < z[1])
        return (
            self.holds(at.frame, at.rect)
            and self.is_free(at.frame, at.rect, z, solids_only=True)
            and not any(overlap(at.rect, b[:4]) for b in kept_clear)
        )

    def wall_spans(
        self,
        wall: int,
        width: float,
        depth: float,
        z: Span,
        clear_m: float,
        also_taken: tuple[Span, ...] = (),
    ) -> list[Span]:
        """The stretches of a wall where a box fits, with no solid thing within `clear_m` of its front."""
        x0, y0, x1, y1 = self.boxes[wall]
        front = y1 - depth
        if front - clear_m < y0:
            return []
        taken = [
            (b[0], b[2])
            for b in self.blocks[wall]
            if b[3] > (front - clear_m if b[6] else front) and b[4] < z[1] and z[0] < b[5]
        ]
        return gaps((x0 + WALL_GAP_M, x1 - WALL_GAP_M), [*taken, *also_taken], width)


def wall_arcs(space: Space) -> list[tuple[Rect, int]]:
    """Each stretch of wall between corners and doors, with its arc's number, going anticlockwise."""
    stretches, arc = [], 0
    for wall in range(4):
        x0, _, right, y = space.boxes[wall]
        for _, low, high in sorted((door for door in space.doors if door[0] == wall), reverse=True):
            stretches.append((to_world(wall, (high, y, right, y)), arc))
            right, arc = low, (arc + 1) % len(space.doors)
        stretches.append((to_world(wall, (x0, y, right, y)), arc))
    return stretches


def shuts_the_way(space: Space, added: Sequence[Item]) -> bool:
    """Whether the items that were just added have cut one door off from another.

    The doors cut the room's outline into arcs. The way is shut exactly when furniture, counting the gaps in
    it that are too narrow to walk through, forms a chain from one arc to another. That needs no grid.
    """
    if len(space.doors) < 2:
        return False
    blocks = [b for b in space.blocks[0] if b[6] and b[4] < HEAD_HEIGHT_M and b[5] > WALKED_ON_M]
    stretches = wall_arcs(space)
    for start in (block for block in blocks if block[7] in added):
        chain, rest, arcs = [start], blocks, set()
        while chain:
            x0, y0, x1, y1 = grown(chain.pop()[:4], PASSAGE_M)
            arcs |= {arc for r, arc in stretches if r[0] < x1 and x0 < r[2] and r[1] < y1 and y0 < r[3]}
            near = [b for b in rest if b[0] < x1 and x0 < b[2] and b[1] < y1 and y0 < b[3]]
            chain += near
            rest = [b for b in rest if b not in near]
        if len(arcs) > 1:
            return True
    return False
