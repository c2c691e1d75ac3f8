"""The window of the `human` render mode."""

import os
from typing import Any

from gymnasium.error import DependencyNotInstalled

from scout_gym.errors import ScoutError, install_extra
from scout_gym.world.arrays import Image

_ELSE = 'Without a screen, use render_mode="rgb_array".'


class Window:
    """Opens on the first picture. A copy of it starts closed."""

    def __init__(self, fps: int) -> None:
        self._fps = fps
        self._pygame: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._fps,)

    def show(self, image: Image) -> None:
        if self._pygame is None:
            self._pygame = _start_pygame()
            self._clock = self._pygame.time.Clock()
        pygame, size = self._pygame, (image.shape[1], image.shape[0])
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
            pygame.display.set_caption("SpatialScout")
        screen.blit(pygame.surfarray.make_surface(image.swapaxes(0, 1)), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        if self._pygame is not None:
            self._pygame.display.quit()
            self._pygame = None


def _start_pygame() -> Any:
    try:
        import pygame
    except ImportError:
        raise DependencyNotInstalled(
            f'render_mode="human" needs pygame-ce: {install_extra("window")}. {_ELSE}'
        ) from None
    try:
        pygame.display.init()
        # With no display, SDL falls back to a driver that shows nothing, and reports no error.
        if pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            pygame.display.quit()
            raise pygame.error("there is no display")
    except pygame.error as cause:
        raise ScoutError(
            f"No window can open: {cause}. On Linux, set DISPLAY and install an X11 or Wayland library "
            f"(apt install libx11-6 libxext6), or install xvfb and use xvfb-run. {_ELSE}"
        ) from None
    return pygame
