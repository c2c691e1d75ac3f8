"""What one photograph shows well enough to be asked about."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from scout_gym.scenes import library
from scout_gym.scenes.homes.rules import hard_rules
from scout_gym.tracks.draw.questions.spec import SIDE_PX, Overlay, Shot, Spec
from scout_gym.tracks.draw.questions.stage import LENS, StagedHome
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Pose

_LEAST_PX, _MARGIN_PX = 600, 3  # A thing to ask about covers so many pixels, this far inside the frame.
_FAMILIES = [
    set(names.split())
    for names in (
        "cup mug paper_cup plastic_cup beer_mug drinking_glass wine_glass toothbrush_cup",
        "tv wall_tv monitor computer laptop tablet",
        "shelves bookcase wall_shelf spice_rack",
        "dresser sideboard nightstand drawer_cabinet tv_stand base_cabinet filing_cabinet side_table vanity",
        "desk dressing_table dining_table kitchen_island",
        "cushion pillow",
        "painting photo_frame",
        "shoes sneakers slippers boots high_heels",
        "vanity washbasin wall_basin bidet",
        "stool ottoman bench piano_bench",
        "stove oven cooktop microwave toaster_oven toaster sandwich_maker",
        "washing_machine clothes_dryer",
        "cooking_pot saucepan frying_pan rice_cooker kettle teapot",
        "rug doormat bath_mat",
        "towel towel_rack towel_radiator radiator",
        "trash_can recycling_bin bucket storage_bin laundry_basket wicker_basket",
        "potted_plant flowers vase",
        "apple orange tomato",
        "ceiling_lamp chandelier ceiling_fan",
    )
]


class Unsuitable(Exception):
    """This attempt at a question would not be fair, so another is made."""


def need(condition: object) -> None:
    if not condition:
        raise Unsuitable


def words(category: str) -> str:
    return category.replace("_", " ").replace("tv", "TV")


def akin(stage: StagedHome, first: str, second: str) -> bool:
    """Whether someone might call a thing of one category by the other's name."""
    return _akin(first, second, stage.layout["generator_version"])


@cache
def _kin(generator_version: int) -> tuple[dict[str, set[str]], list[set[str]]]:
    """Each category with what is built into its models, and the families of categories.

    A hard home has more models, and look-alikes, which one photo from across a room cannot tell apart.
    """
    is_first, parts = generator_version == 1, dict[str, set[str]]()
    for model in (library.edition(1).models if is_first else library.catalogue()).values():
        parts.setdefault(model.category, {model.category}).update(model.contains)
    if is_first:
        return parts, _FAMILIES
    rules = hard_rules("train").home
    return parts, [*_FAMILIES, *map(set, rules.alike + rules.lookalikes)]


@cache
def _akin(first: str, second: str, generator_version: int) -> bool:
    heads = [name.rpartition("_")[2] for name in (first, second)]
    parts, families = _kin(generator_version)
    return (
        heads[0].endswith(heads[1])
        or heads[1].endswith(heads[0])
        or bool(parts[first] & parts[second])
        or any({first, second} <= family for family in families)
    )


class LabelledPhoto:
    def __init__(self, stage: StagedHome, pose: Pose) -> None:
        self.stage, self.pose = stage, Pose(*(round(float(value), 3) for value in pose))
        self.depth_m, self.ids = stage.labels(self.pose)
        instances = stage.scene.instances
        counts = np.bincount(self.ids.ravel() + 1, minlength=len(instances) + 1)[1:].tolist()
        self.pixels = {i.id: n for i, n in zip(instances, counts, strict=True) if n and i.role != "structure"}

    def mask(self, id: str) -> Array:
        return self.ids == self.stage.number(id)

    def box(self, id: str) -> Array:
        """(2, 2) corners of what can be seen of it, in fractions of the picture."""
        rows, columns = ndimage.find_objects(self.mask(id).astype(np.uint8))[0]
        return np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / SIDE_PX

    def is_clear(self, id: str, share: float = 0.7, least_px: int = _LEAST_PX) -> bool:
        """Large enough, inside the frame, and with at least `share` of it unhidden."""
        if self.pixels.get(id, 0) < least_px or np.abs(self.box(id) - 0.5).max() > 0.5 - _MARGIN_PX / SIDE_PX:
            return False
        return bool(self.pixels[id] >= share * self.stage.alone(id, self.pose).sum())

    def rivals(self, id: str) -> list[str]:
        """The others in view that its name might mean."""
        stage, category = self.stage, self.stage.things[id].category
        return [o for o in self.pixels if o != id and akin(stage, stage.things[o].category, category)]

    def nameable(self, least_px: int = _LEAST_PX) -> list[str]:
        large = [id for id, count in self.pixels.items() if count >= least_px]
        return [id for id in large if not self.rivals(id) and self.is_clear(id, least_px=least_px)]

    def name(self, id: str) -> str:
        return words(self.stage.things[id].category)

    def project(self, world_m: ArrayLike) -> list[list[float]]:
        """(N, 3) points, in fractions of the picture."""
        return (LENS.project(self.pose.to_camera(world_m)) / SIDE_PX).round(4).tolist()

    def boxed(self, id: str, text: str = "") -> Overlay:
        corners = self.box(id) + np.array([[-4], [4]]) / SIDE_PX
        need(corners.min() > 0.005 and corners.max() < 0.995 and (not text or corners[0, 1] > 0.06))
        return Overlay(kind="box", points=corners.round(4).tolist(), text=text)

    def spec(self, text: str, *marks: Overlay, **fields: object) -> Spec:
        stage, shot = self.stage, Shot(pose=list(self.pose), marks=list(marks))
        known = {"home": stage.home, "hidden": stage.hidden, "props": stage.props, "shots": [shot]}
        return Spec.model_validate(known | {"text": text} | fields)
