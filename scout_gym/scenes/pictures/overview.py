"""The picture of `scout scenes show`: a labelled floor plan beside a few views."""

import io
import itertools
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scout_gym._files import write_atomic
from scout_gym.render import Rasterizer
from scout_gym.scenes.pictures.plan import PAPER, FloorPlan, floor_plan
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Scene

_VIEW, _COLUMNS, _ROWS, _GAP_PX, _TITLE_PX = Intrinsics(400, 300), 2, 3, 6, 40
_PLAN_PX = _ROWS * (_VIEW.height + _GAP_PX) - _GAP_PX
_INK, _BOX, _START, _CAMERA = (30, 34, 42), (234, 88, 12), (22, 140, 70), (37, 99, 235)
_LABEL_OFFSETS = [(0.0, 0.0)] + [
    (1.5 * reach * math.cos(angle), reach * math.sin(angle))
    for reach in range(16, 200, 12)
    for angle in np.linspace(0, math.tau, 16, endpoint=False)
]
_PROBE = Intrinsics(64, 48)
_INSET_M = 0.45
_PITCH_DEG = -16.0
_CRAMPED_M = 0.9  # A view loses worth by the share of its pixels that are nearer than this.
_REPEAT_WORTH = 0.15  # Of an object that an earlier view has shown.


def save_overview(scene: Scene, path: Path) -> None:
    content = io.BytesIO()
    overview(scene).save(content, "PNG" if path.suffix.lower() == ".png" else "JPEG", quality=88)
    write_atomic(path, content.getvalue())


def overview(scene: Scene) -> Image.Image:
    plan, poses = floor_plan(scene, _PLAN_PX, _PLAN_PX), showcase(scene, _COLUMNS * _ROWS)
    drawing = Image.fromarray(plan.image)
    pen = ImageDraw.Draw(drawing, "RGBA")
    _label_targets(pen, plan, scene, plan.pixels([pose[:2] for pose in poses]))
    for number, pose in reversed(list(enumerate(poses))):
        _mark_camera(pen, plan, pose, number)
    pen.line([(12, _PLAN_PX - 12), (12 + plan.px_per_m, _PLAN_PX - 12)], _INK, 2)
    pen.text((12, _PLAN_PX - 30), "1 m", _INK, ImageFont.load_default(13))

    page = Image.new(
        "RGB", (_PLAN_PX + _COLUMNS * (_VIEW.width + _GAP_PX), _TITLE_PX + _PLAN_PX + _GAP_PX), PAPER
    )
    page.paste(drawing, (0, _TITLE_PX))
    pen, renderer = ImageDraw.Draw(page), Rasterizer(scene, _VIEW)
    for number, pose in enumerate(poses):
        row, column = divmod(number, _COLUMNS)
        x, y = _PLAN_PX + column * (_VIEW.width + _GAP_PX), _TITLE_PX + row * (_VIEW.height + _GAP_PX)
        page.paste(Image.fromarray(renderer.rgb(pose)), (x, y))
        _badge(pen, x + 18, y + 18, number)
    facts = [scene.name, scene.kind.replace("_", " "), f"{len(scene.targets)} targets"]
    facts += [f"{scene.twin_count} with a twin", f"radius {scene.target_radius_m:.1f} m", "S is the start"]
    pen.text((12, 10), "   |   ".join(filter(None, facts)), _INK, ImageFont.load_default(18))
    return page


def _badge(pen: ImageDraw.ImageDraw, x: float, y: float, number: int) -> None:
    pen.ellipse((x - 10, y - 10, x + 10, y + 10), _CAMERA if number else _START, "white")
    pen.text((x, y), str(number or "S"), "white", ImageFont.load_default(13), anchor="mm")


def _mark_camera(pen: ImageDraw.ImageDraw, plan: FloorPlan, pose: Pose, number: int) -> None:
    x, y = plan.pixels(pose[:2]).tolist()
    half_deg = math.degrees(math.atan(_VIEW.width / 2 / _VIEW.focal_px))
    colour = (*(_CAMERA if number else _START), 110)
    pen.pieslice((x - 38, y - 38, x + 38, y + 38), -pose.yaw_deg - half_deg, -pose.yaw_deg + half_deg, colour)
    _badge(pen, x, y, number)


def _label_targets(pen: ImageDraw.ImageDraw, plan: FloorPlan, scene: Scene, cameras: Array) -> None:
    """Each label takes the nearest place that covers no other label, camera or small object."""
    font = ImageFont.load_default(12)
    boxes = np.sort(plan.pixels([target.box for target in scene.targets]), axis=1)
    small = (boxes[:, 1] - boxes[:, 0]).max(axis=1) < 45
    taken = np.concatenate([boxes[small], np.stack([cameras - 11, cameras + 11], axis=1)])
    labels = []
    for target, box in zip(scene.targets, boxes, strict=True):
        text = " ".join(target.category.replace("_", " ").split())[:30]
        half = np.array([font.getlength(text) / 2 + 3, 8])
        middles = (box.mean(axis=0) + _LABEL_OFFSETS).clip(half, _PLAN_PX - half)
        places = np.stack([middles - half, middles + half], axis=1)
        clashes = ((places[:, None, 0] < taken[:, 1]) & (places[:, None, 1] > taken[:, 0])).all(axis=2)
        place = places[clashes.sum(axis=1).argmin()]
        taken = np.concatenate([taken, place[None]])
        pen.rectangle(box.ravel().tolist(), outline=_BOX)
        pen.line([tuple(box.mean(axis=0)), tuple(place.mean(axis=0))], _INK)
        labels.append((text, place))
    for text, place in labels:
        pen.rounded_rectangle(place.ravel().tolist(), 3, (255, 255, 255, 235))
        pen.text(tuple(place.mean(axis=0)), text, _INK, font, anchor="mm")


def _places(scene: Scene) -> list[tuple[float, float]]:
    """The start, and a 3x3 grid in each room; where rooms are not known, across the targets."""
    centres = np.array([target.centre[:2] for target in scene.targets])
    rooms = [room["box"] for room in (scene.layout or {}).get("rooms", [])]
    places = [scene.camera_start[:2]]
    for x0, y0, x1, y1 in rooms or [(*centres.min(axis=0), *centres.max(axis=0))]:
        xs, ys = np.linspace(x0 + _INSET_M, x1 - _INSET_M, 3), np.linspace(y0 + _INSET_M, y1 - _INSET_M, 3)
        places += itertools.product(xs.tolist(), ys.tolist())
    return places


def showcase(scene: Scene, count: int) -> list[Pose]:
    """The start, then one by one the pose that adds most to what has been shown."""
    start, renderer = scene.camera_start, Rasterizer(scene, _PROBE, antialias=False)
    poses = [start]
    poses += [Pose(x, y, start.z, yaw, _PITCH_DEG) for x, y in _places(scene) for yaw in range(15, 360, 30)]
    worth = np.array([instance.role != "structure" for instance in scene.instances], float)
    shown = np.empty((len(poses), len(worth)))
    for row, pose in zip(shown, poses, strict=True):
        depth, ids = renderer.labels(pose)
        row[:] = np.bincount(ids[ids >= 0], minlength=len(row)) ** 0.25 * np.mean(depth > _CRAMPED_M) ** 6
    chosen = [0]
    while len(chosen) < count:
        worth = np.where(shown[chosen[-1]] > 0, worth * _REPEAT_WORTH, worth)
        gains = shown @ worth
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return [poses[number] for number in chosen]
