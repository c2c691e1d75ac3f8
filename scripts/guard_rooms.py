"""Store the rooms of the hard guard suites: `python -m scripts.guard_rooms`.

A released suite keeps its rooms, so this is run only to make a new version of it.
"""

import gzip
import json
from collections import Counter

from scout_gym import load_scene
from scout_gym.tracks.guard.rooms import STORED

HOMES, ROOMS_OF_A_KIND = 24, 8


def rooms_of(suite):
    """Each room keeps the walls of its whole home, and only its own objects."""
    taken = Counter()
    for number in range(HOMES):
        scene = load_scene(f"{suite}/{number}", distractors=True)
        layout = dict(scene.layout)
        for index, room in enumerate(layout["rooms"]):
            objects = [each for each in layout["targets"] + layout["distractors"] if each["room"] == index]
            if objects and "part_of" not in room and taken[room["kind"]] < ROOMS_OF_A_KIND:
                taken[room["kind"]] += 1
                ids, looks = (
                    {each["id"] for each in objects},
                    {each.get("look", each["category"]) for each in objects},
                )
                own = {
                    "targets": objects,
                    "distractors": [],
                    "looks": {name: layout["looks"][name] for name in sorted(looks)},
                }
                footprints = {
                    i.id: i.box[:, :2].round(2).ravel().tolist() for i in scene.instances if i.id in ids
                }
                yield {"suite": suite, "room": index, "layout": layout | own, "footprints": footprints}


if __name__ == "__main__":
    lines = (json.dumps(room) + "\n" for suite in ("hard-train", "hard-test") for room in rooms_of(suite))
    STORED.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
