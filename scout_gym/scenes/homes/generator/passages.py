"""Keeping a way open between a room's doors.

The doors cut the room's outline into arcs. The way is shut exactly when furniture, counting the gaps in it
that are too narrow to walk through, forms a chain from one arc to another. That needs no grid and no search
for a path.
"""

from collections.abc import Sequence

from scout_gym.scenes.homes.generator.space import HEAD_HEIGHT_M, WALKED_ON_M, Piece, Space
from scout_gym.scenes.homes.rects import Rect, grown, to_world

PASSAGE_M = 0.5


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


def shuts_the_way(space: Space, added: Sequence[Piece]) -> bool:
    """Whether the pieces that were just added have cut one door off from another."""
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
