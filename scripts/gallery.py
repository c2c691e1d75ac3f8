"""Draw the pictures in docs/homes.md, or sheets of any homes to look over.

python scripts/gallery.py
python scripts/gallery.py --sheets /some/folder val/0 val/1 scout80
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from scout_gym import load_scene
from scout_gym.render import Rasterizer
from scout_gym.scenes.references import expand_references
from scout_gym.world.arrays import Image
from scout_gym.world.camera import VERTICAL_FOV_RAD, Intrinsics, Pose
from scout_gym.world.scene import Scene

IMAGES = Path(__file__).parent.parent / "docs" / "images"
# By suite: the stem of its pictures' names, six rooms and three flats.
SHOWN = {
    "scout80": (
        "homes",
        ("kitchen_05", "living_room_01", "bedroom_01", "bathroom_02", "office_02", "living_room_05"),
        ("flat_04", "flat_30", "flat_49"),
    ),
    "hard80": (
        "hard",
        ("kitchen_01", "living_room_01", "bedroom_03", "bathroom_04", "office_05", "living_room_03"),
        ("flat_19", "flat_38", "flat_52"),
    ),
}
HOMES_PER_SHEET = 4
PAPER = (0.96, 0.95, 0.93)


def from_above(scene: Scene, size: Intrinsics) -> Image:
    """The home without its ceiling, or a hard home's outer shell."""
    lit = replace(scene.lighting, background=PAPER)
    inner = [i for i in scene.instances if i.category != "ceiling" and i.id != "outer_wall"]
    roofless = replace(scene, instances=inner, lighting=lit)
    width, depth, height = scene.box[1] - scene.box[0]
    half_m = max(min(width, depth), max(width, depth) * size.height / size.width) / 2
    z = height + 1.06 * half_m / math.tan(VERTICAL_FOV_RAD / 2)
    x, y, _ = scene.box.mean(axis=0)
    return Rasterizer(roofless, size).rgb(Pose(x, y, z, 90 if width > depth else 0, -90))


def from_inside(scene: Scene, size: Intrinsics, count: int) -> list[Image]:
    """Views across rooms from their corners and walls, each showing the most that the others do not."""
    small = Rasterizer(scene, Intrinsics(size.width // 4, size.height // 4))
    objects = np.array([instance.role != "structure" for instance in scene.instances])
    boxes = np.array([instance.box for instance in scene.instances])[objects]
    coverage = {}
    for room in scene.layout["rooms"]:
        x0, y0, x1, y1 = room["box"]
        xs, ys = (x0 + 0.2, (x0 + x1) / 2, x1 - 0.2), (y0 + 0.2, (y0 + y1) / 2, y1 - 0.2)
        for x, y in ((x, y) for x in xs for y in ys if (x, y) != (xs[1], ys[1])):
            if ((boxes[:, 0] - 0.1 < (x, y, 1.55)) & (boxes[:, 1] + 0.1 > (x, y, 1.55))).all(axis=1).any():
                continue
            yaw_deg = math.degrees(math.atan2(ys[1] - y, xs[1] - x))
            for turn_deg in (-14, 14):
                pose = Pose(x, y, 1.55, yaw_deg + turn_deg, -12)
                labels = small.labels(pose)
                pixels = np.bincount(labels.ids[labels.ids >= 0], minlength=len(objects))
                coverage[pose] = objects * pixels**0.25 * (1 - np.mean(labels.depth < 1.1)) ** 6
    renderer, unseen, views = Rasterizer(scene, size), np.ones(len(objects)), []
    for _ in range(count):
        best = max(coverage, key=lambda pose: coverage[pose] @ unseen)
        unseen[coverage.pop(best) > 0] *= 0.1
        views.append(renderer.rgb(best))
    return views


def save_grid(rows: Sequence[Sequence[Image]], labels: dict[tuple[int, int], str], path: Path) -> None:
    """Tiles in rows, with a label on some, by (row, column)."""
    padded = [[np.pad(tile, ((2, 2), (2, 2), (0, 0)), constant_values=255) for tile in row] for row in rows]
    sheet = PIL.Image.fromarray(np.vstack([np.hstack(row) for row in padded]))
    height, width = padded[0][0].shape[:2]
    pen = PIL.ImageDraw.Draw(sheet)
    for (row, column), label in labels.items():
        corner = column * width + 8, row * height + 6
        pen.text(corner, label, "white", font_size=14, stroke_width=2, stroke_fill=(50, 45, 40))
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path, quality=84)
    print(path)


def save_homes(scenes: Sequence[Scene], size: Intrinsics, views: int, path: Path) -> None:
    rows = [[from_above(scene, size), *from_inside(scene, size, views)] for scene in scenes]
    save_grid(rows, {(row, 0): scene.name for row, scene in enumerate(scenes)}, path)


def draw_docs(suite: str) -> None:
    (stem, room_names, flat_names), size = SHOWN[suite], Intrinsics(440, 300)
    rooms = [from_inside(load_scene(f"{suite}/{name}"), size, 1)[0] for name in room_names]
    labels = {divmod(index, 3): name for index, name in enumerate(room_names)}
    save_grid([rooms[:3], rooms[3:]], labels, IMAGES / f"{stem}_rooms.jpg")
    flats = [load_scene(f"{suite}/{name}") for name in flat_names]
    save_homes(flats, Intrinsics(330, 240), 3, IMAGES / f"{stem}_flats.jpg")
    plans = [from_above(load_scene(name), Intrinsics(132, 104)) for name in expand_references(suite)]
    save_grid([plans[n : n + 10] for n in range(0, len(plans), 10)], {}, IMAGES / f"{stem}_all.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="*", default=list(SHOWN), help="suites, or references such as val/3")
    parser.add_argument("--sheets", type=Path, help="write sheets of these homes to this folder")
    parser.add_argument("--distractors", action="store_true")
    options = parser.parse_args()
    if not options.sheets:
        for suite in (suite for suite in SHOWN if suite in options.homes):
            draw_docs(suite)
        return
    scenes = [load_scene(name, distractors=options.distractors) for name in expand_references(options.homes)]
    for first in range(0, len(scenes), HOMES_PER_SHEET):
        path = options.sheets / f"sheet_{first // HOMES_PER_SHEET:02}.png"
        save_homes(scenes[first : first + HOMES_PER_SHEET], Intrinsics(328, 224), 3, path)


if __name__ == "__main__":
    main()
