"""Edge pictures of one object: cut from a photo, or drawn from a library model by the same camera."""

import math

import cv2
import numpy as np

from scout_gym.render.rasterizer import ZoomRasterizer
from scout_gym.scenes.library import load_mesh
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Intrinsics, Pose
from scout_gym.world.lighting import Lighting
from scout_gym.world.scene import Instance, Scene

_BACKDROP = (255, 0, 255)  # Unlike any model, so that the whole outline is an edge.
_CHANNEL_SUM = np.ones((1, 3), np.float32)
# Chosen by hand on `train` and `val` homes.
_FAINT_EDGE = 3 * 24.0**2  # The squared Sobel response that counts as half an edge: a step of 6 in 255.
_MOST_HALVINGS, _SHARPER = 3, 0.2  # A photo is halved to suit a cut, leaning this far to the sharper size.


def edges(image: Image) -> Array:
    """(H, W, 2) each edge's direction as a doubled angle, of length up to 1. Paint hardly matters."""
    du, dv = cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1)
    uu, vv, uv = (cv2.transform(product, _CHANNEL_SUM) for product in (du * du, dv * dv, du * dv))
    scale = 1 / (uu + vv + _FAINT_EDGE)
    return cv2.merge([(uu - vv) * scale, 2 * uv * scale])


class PhotoPyramid:
    """A captured frame, from which any narrower view with the same eye can be cut."""

    def __init__(self, pose: Pose, image: Image) -> None:
        self.pose, self.lens = pose, Intrinsics(image.shape[1], image.shape[0])
        self._levels = [image]

    def cut(self, facing: Pose, focal_px: float, side_px: int) -> tuple[Array, Array]:
        """The view's edges, and 1 where the photo covers it."""
        level = min(max(round(math.log2(self.lens.focal_px / focal_px) - _SHARPER), 0), _MOST_HALVINGS)
        while len(self._levels) <= level:
            self._levels.append(
                cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        image, shrink = self._levels[level], 2**level
        onto = _projection(self.lens.focal_px / shrink, self.lens.width / shrink, self.lens.height / shrink)
        turn = self.pose.camera_to_world.T @ facing.camera_to_world
        warp = onto @ turn @ np.linalg.inv(_projection(focal_px, side_px, side_px))
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (side_px, side_px)
        view = cv2.warpPerspective(image, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        covered = cv2.warpPerspective(np.ones(image.shape[:2], np.uint8), warp, size, flags=flags)
        return edges(view) * covered[..., None], covered


class EdgeTemplate:
    """A library model, to be drawn anywhere and at any yaw."""

    def __init__(self, model: str) -> None:
        self.model, mesh = model, load_mesh(model)
        light = Lighting(background=(1.0, 0.0, 1.0))
        self._scene = Scene(model, (Instance(model, mesh),), Pose(0, 0, 0, 0, 0), light)
        self._outline_m = cv2.convexHull(np.array(mesh.positions[:, :2], np.float32))[:, 0]
        self._renderers: dict[int, ZoomRasterizer] = {}
        self.size_m = np.ptp(mesh.positions, axis=0)
        self.diagonal_m = float(np.linalg.norm(self.size_m))

    def box_m(self, yaw_deg: float) -> Array:
        """(2, 3) its box along the frame's axes once it is turned, from the middle of its underside."""
        turned_m = self._outline_m @ _turn(yaw_deg)[:2, :2].T
        return np.array([[*turned_m.min(axis=0), 0], [*turned_m.max(axis=0), self.size_m[2]]])

    def draw(
        self, foot_m: Array, yaw_deg: float, facing: Pose, focal_px: float, side_px: int
    ) -> tuple[Array, Array]:
        """Its edges, and True where it is. Moving the camera instead of the model saves packing a scene."""
        if side_px not in self._renderers:
            self._renderers[side_px] = ZoomRasterizer(self._scene, Intrinsics(side_px, side_px))
        renderer = self._renderers[side_px]
        renderer.zoom(focal_px)
        x, y, z = ((facing.position - foot_m) @ _turn(yaw_deg)).tolist()
        image = renderer.rgb(Pose(x, y, z, facing.yaw_deg - yaw_deg, facing.pitch_deg))
        return edges(image), cv2.inRange(image, _BACKDROP, _BACKDROP) == 0


def _projection(focal_px: float, width: float, height: float) -> Array:
    """From forward, left, up to OpenCV's pixels, whose centres are whole numbers."""
    return np.array([[(width - 1) / 2, -focal_px, 0], [(height - 1) / 2, 0, -focal_px], [1, 0, 0]])


def _turn(yaw_deg: float) -> Array:
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
