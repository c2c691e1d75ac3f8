"""The renderer with a lens of any focal length, which draws a crop without the rest of its frame."""

from scout_gym.render import Rasterizer


class ZoomRasterizer(Rasterizer):
    """Not to be shared between threads, since its lens changes."""

    def zoom(self, focal_px: float) -> None:
        self._lens = self.intrinsics.width, self.intrinsics.height, float(focal_px)
