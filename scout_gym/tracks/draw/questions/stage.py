"""A home with some things taken out and props put in, and the pictures of it.

A question's overlays are yellow edged with black, which no protocol's marker is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from scout_gym.errors import ScoutError
from scout_gym.render import Labels, Rasterizer
from scout_gym.scenes import library
from scout_gym.scenes.homes.builder.quads import placement
from scout_gym.scenes.homes.builder.shadows import contact_shadows
from scout_gym.scenes.homes.layout import Layout, Placed
from scout_gym.scenes.pictures.plan import FloorPlan, floor_plan
from scout_gym.scenes.references import load_scene
from scout_gym.tracks.draw.questions.spec import SIDE_PX, Overlay, Prop, Shot
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.scene import Instance, Scene

LENS = Intrinsics(SIDE_PX, SIDE_PX)


class StagedHome:
    """Props are the instances `prop0`, `prop1` and so on. What stands on a hidden thing is hidden with it."""

    def __init__(self, home: str, hidden: Iterable[str] = (), props: Sequence[Prop] = ()) -> None:
        self.home, self.props, self._whole = home, list(props), load_scene(home, distractors=True)
        if self._whole.layout is None:
            raise ScoutError(f"Questions are made from generated homes, such as val's, and not from {home}.")
        layout: Any = self._whole.layout
        self.layout: Layout = layout
        everything, gone = self.layout["targets"] + self.layout["distractors"], set(hidden)
        while more := {placed["id"] for placed in everything if placed["on"] in gone} - gone:
            gone |= more
        self.hidden = sorted(gone)
        self.placed: dict[str, Placed] = {p["id"]: p for p in everything if p["id"] not in gone}

    def changed(self, hidden: Iterable[str] = (), props: Sequence[Prop] = ()) -> "StagedHome":
        return StagedHome(self.home, [*self.hidden, *hidden], [*self.props, *props])

    @cached_property
    def scene(self) -> Scene:
        instances = list(self._whole.instances)
        if self.hidden:
            instances = [i for i in instances if i.id not in self.hidden and i.category != "shadow"]
            instances += contact_shadows(self.layout, list(self.placed.values()))
        for number, prop in enumerate(self.props):
            instances += _instances(f"prop{number}", prop)
        return replace(self._whole, instances=tuple(instances)) if self.hidden or self.props else self._whole

    @cached_property
    def things(self) -> dict[str, Instance]:
        """All but the walls, floors and fittings."""
        return {instance.id: instance for instance in self.scene.instances if instance.role != "structure"}

    @cached_property
    def plan(self) -> FloorPlan:
        return floor_plan(self.scene, SIDE_PX, SIDE_PX)

    @cached_property
    def _renderer(self) -> Rasterizer:
        return Rasterizer(self.scene, LENS)

    def number(self, id: str) -> int:
        """A thing's value in `Labels.ids`."""
        return self.scene.instances.index(self.things[id])

    def labels(self, pose: Sequence[float]) -> Labels:
        return self._renderer.labels(Pose(*pose))

    def picture(self, shot: Shot) -> Image:
        image = self.plan.image.copy() if shot.pose is None else self._renderer.rgb(Pose(*shot.pose))
        return with_marks(image, shot.marks)

    def alone(self, id: str, pose: Pose) -> Array:
        """The mask that a thing would have with nothing in front of it."""
        scene = replace(self.scene, instances=(self.things[id],))
        return Rasterizer(scene, LENS, antialias=False).labels(pose).ids == 0


def _instances(id: str, prop: Prop) -> list[Instance]:
    """The prop and its shadow."""
    category = library.catalogue()[prop.model].category
    matrix = placement(*prop.pose) @ np.diag([prop.scale] * 3 + [1])
    layout: Any = {"looks": {category: {"model": prop.model}}}
    placed: Any = {"category": category, "pose": [0, 0, 0, 0], "shadow_box": [-9, -9, 9, 9]}
    return [
        Instance(id, library.load_mesh(prop.model), matrix, "distractor", category, category),
        *(replace(shadow, model_to_world=matrix) for shadow in contact_shadows(layout, [placed])),
    ]


_YELLOW, _BLACK = (255, 225, 0), (0, 0, 0)
_FINE = 2  # Pillow's lines are not smoothed, so marks are drawn larger and scaled down.
_RING_PX, _DOT_PX, _HEAD_PX, _TEXT_PX = 12, 8, 13, 20


def with_marks(image: Image, marks: Sequence[Overlay]) -> Image:
    if not marks:
        return image
    picture = Pillow.fromarray(image).convert("RGBA")
    layer = Pillow.new("RGBA", (picture.width * _FINE, picture.height * _FINE))
    pen = ImageDraw.Draw(layer)
    for colour, edge_px in ((_BLACK, _FINE), (_YELLOW, 0)):
        for mark in marks:
            _draw(pen, mark, np.array(mark.points) * layer.size, colour, edge_px)
    return np.array(Pillow.alpha_composite(picture, layer.reduce(_FINE)).convert("RGB"))


def _draw(
    pen: ImageDraw.ImageDraw, mark: Overlay, points: Array, colour: tuple[int, ...], edge_px: int
) -> None:
    width, label = 3 * _FINE + 2 * edge_px, points[0]
    if mark.kind in ("ring", "dot"):
        radius = (_RING_PX if mark.kind == "ring" else _DOT_PX) * _FINE + edge_px
        around = [*(points[0] - radius), *(points[0] + radius)]
        pen.ellipse(around, colour if mark.kind == "dot" else None, colour, width)
        label = points[0] - (0, (_RING_PX + 0.6 * _TEXT_PX) * _FINE)
    elif mark.kind == "box":
        pen.rectangle([*(points[0] - edge_px), *(points[1] + edge_px)], None, colour, width)
        label = np.array([points[:, 0].mean(), points[0, 1] - 0.6 * _TEXT_PX * _FINE])
    elif mark.kind != "tag":
        pen.line(points.ravel().tolist(), colour, width)
    if mark.kind == "arrow":
        back = (points[0] - points[1]) / np.linalg.norm(points[0] - points[1]) * _HEAD_PX * _FINE
        across = back[::-1] * (0.4, -0.4)
        pen.line([*(points[1] + back + across), *points[1], *(points[1] + back - across)], colour, width)
    if mark.text:
        font = ImageFont.load_default(_TEXT_PX * _FINE)
        pen.text(tuple(label), mark.text, colour, font, "mm", stroke_width=1 + 2 * edge_px)
