"""A URDF file's XML, and the numbers in it."""

import math
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scout_gym.errors import SceneError
from scout_gym.scenes.folder import DataFolder
from scout_gym.scenes.transforms import IDENTITY, compose, turn
from scout_gym.world.arrays import Array

MAX_URDF_BYTES = 2**24


class UrdfDocument:
    """One open file. `where` always names the link or joint that an error is in."""

    def __init__(self, path: Path, folder: DataFolder) -> None:
        self.path, self.folder = path, folder
        self.robot = self._parse(folder.read_bytes(path, MAX_URDF_BYTES))

    def origin(self, owner: Element | None, where: str) -> Array:
        origin = None if owner is None else owner.find("origin")
        if origin is None:
            return IDENTITY
        roll, pitch, yaw = self.numbers(origin, "rpy", 3, where, "0 0 0")
        shift = compose(self.numbers(origin, "xyz", 3, where, "0 0 0"))
        return shift @ turn(2, yaw) @ turn(1, pitch) @ turn(0, roll)

    def numbers(self, element: Element, key: str, count: int, where: str, default: str = "") -> list[float]:
        text = element.get(key, default)
        try:
            values = [float(word) for word in text.replace(",", " ").split()]
        except ValueError:
            values = []
        if len(values) != count or not all(math.isfinite(value) and abs(value) < 1e12 for value in values):
            wanted = "a number" if count == 1 else f"{count} numbers"
            raise self.error(f"{key} in {where} must be {wanted}, not {text!r:.60}")
        return values

    def _parse(self, content: bytes) -> Element:
        if b"<!ENTITY" in content.replace(b"\0", b""):  # The zeros are those of UTF-16.
            raise self.error("it defines XML entities, which are not read")
        try:
            robot = ElementTree.fromstring(content.lstrip())
        except (ElementTree.ParseError, ValueError, LookupError) as cause:
            raise self.error(f"it is not valid XML: {cause}") from None
        if robot.tag != "robot":
            raise self.error(f"its top element is <{robot.tag}>, not <robot>")
        return robot

    def error(self, cause: str) -> SceneError:
        return SceneError(f"{self.path}: {cause}. Correct it, or download it again.")
