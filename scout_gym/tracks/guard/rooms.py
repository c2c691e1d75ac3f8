"""The rooms of the hard suites: stored homes of generator 2, cleared and turned to make a stage.

They are stored so that no change to the generator moves a clip. `python -m scripts.guard_rooms` made them.
"""

import gzip
import json
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from scout_gym.scenes.homes import build_home
from scout_gym.scenes.homes.rng import Rng
from scout_gym.tracks.guard.families import DATA, Family
from scout_gym.tracks.guard.props.shapes import Solid, pose
from scout_gym.world.arrays import Array

STORED = DATA / "hard" / "rooms.jsonl.gz"
_OPENING_M = 0.15  # So far into a room reach a window's blind and a door's handle.


class Site(NamedTuple):
    """A stored room, the wall (0 to 3) that is behind the stage, and the stage's place along it."""

    room: int
    wall: int
    along_m: float


@cache
def stored_rooms() -> list[dict[str, Any]]:
    """Each has its home's `suite` and `layout`, its number there as `room`, and its objects' `footprints`."""
    return [json.loads(line) for line in gzip.decompress(STORED.read_bytes()).splitlines()]


def backdrop(family: Family, suite: str, draws: Rng) -> list[Solid]:
    """A room from the homes of `suite`, in the stage's frame."""
    return _built(family, draws.choice(sites(family, suite)))


@cache
def sites(family: Family, suite: str) -> list[Site]:
    """In each room that suits the family, for each wall, the place nearest its middle that has no opening."""
    found = []
    for number, stored in enumerate(stored_rooms()):
        layout = stored["layout"]
        room = layout["rooms"][stored["room"]]
        if stored["suite"] != suite or room["kind"] not in family.room["kinds"]:
            continue
        for wall in range(4):
            for site in (Site(number, wall, along_m) for along_m in (0, -0.5, 0.5, -1, 1)):
                area, box = _cleared(family, site), np.reshape(room["box"], (2, 2))
                inside = (area[0] >= box[0] - 1e-6).all() and (area[1] <= box[1] + 1e-6).all()
                if inside and not any(_overlap(area, each["box"], _OPENING_M) for each in layout["openings"]):
                    found.append(site)
                    break
    return found


def _to_home(family: Family, site: Site) -> Array:
    stored = stored_rooms()[site.room]
    low, high = np.reshape(stored["layout"]["rooms"][stored["room"]]["box"], (2, 2))
    to_wall_m = (high - low)[1 - site.wall % 2] / 2
    return pose((*(low + high) / 2, 0), 90 * site.wall) @ pose(
        (site.along_m, to_wall_m - family.room["wall"], 0)
    )


def _cleared(family: Family, site: Site) -> Array:
    """(2, 2) corners, in the home, of the floor that the stage needs."""
    matrix = _to_home(family, site)
    return np.sort(np.reshape(family.room["clear"], (2, 2)) @ matrix[:2, :2].T + matrix[:2, 3], axis=0)


def _overlap(area: Array, box: list[float], margin_m: float = 0) -> bool:
    return bool((area[0] - margin_m < box[2:]).all() and (area[1] + margin_m > box[:2]).all())


@lru_cache(maxsize=64)
def _built(family: Family, site: Site) -> list[Solid]:
    stored, area = stored_rooms()[site.room], _cleared(family, site)
    layout = stored["layout"]
    carriers = {placed["id"]: placed["on"] for placed in layout["targets"] + layout["distractors"]}

    def stays(id: str) -> bool:
        return id not in carriers or (not _overlap(area, stored["footprints"][id]) and stays(carriers[id]))

    # A layout needs a target, so one stands in, and is left out again.
    kept = [placed for placed in layout["targets"] + layout["distractors"] if stays(placed["id"])]
    token = layout["targets"][0] | {"id": "", "on": "wall", "shadow_box": None}
    scene = build_home(layout | {"targets": [token], "distractors": kept}, distractors=True)
    to_stage = np.linalg.inv(_to_home(family, site))
    return [
        Solid(instance.mesh, to_stage @ instance.model_to_world, instance.materials)
        for instance in scene.instances
        if instance.role != "target"
    ]
