"""What a finished training leaves to look at: its learning curve, and a video of an episode."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from scout_gym._files import write_atomic
from scout_gym.envs.ring.env import RingExploreEnv
from scout_gym.training.stages import Curve

_SIZE, _LEFT, _RIGHT, _TOP, _BOTTOM = (1280, 720), 90, 1040, 80, 620
_INK, _GRID, _POLICY, _CONTROL = "#1f2937", "#e5e7eb", "#2563eb", "#b45309"
_VIDEO_HOME, _FRAME_MS = "val/10", 1000  # A flat.


def draw_curve(path: Path, curve: Curve, controls: Mapping[str, float], homes: int) -> None:
    """The score on `val` against steps and CPU time, with a level line for each control."""
    image = Image.new("RGB", _SIZE, "white")
    pen, font, last = ImageDraw.Draw(image), ImageFont.load_default(22), curve[-1]

    def spot(steps: float, score: float) -> tuple[float, float]:
        return _LEFT + (_RIGHT - _LEFT) * steps / last["steps"], _BOTTOM - (_BOTTOM - _TOP) * score

    pen.text((_LEFT, _TOP / 2), f"All-target mean IoU on {homes} homes of val", _INK, font, "lm")
    for score in (0, 0.2, 0.4, 0.6, 0.8, 1):
        pen.line([spot(0, score), spot(last["steps"], score)], _GRID, 2)
        pen.text((_LEFT - 12, spot(0, score)[1]), f"{score:.1f}", _INK, font, "rm")
    for row in curve[:: -(len(curve) // 6 + 1)]:
        label = f"{row['steps']:,} steps\n{row['cpu_s'] / 60:.1f} CPU-min"
        pen.text((spot(row["steps"], 0)[0], _BOTTOM + 14), label, _INK, font, "ma", align="center")
    for score in controls.values():
        pen.line([spot(0, score), spot(last["steps"], score)], _CONTROL, 2)
    points = [spot(row["steps"], row["val"]) for row in curve]
    pen.line(points, _POLICY, 4, joint="curve")
    for point in points:
        pen.circle(point, 6, _POLICY)
    below = 0.0
    for name, score in sorted({**controls, "trained": last["val"]}.items(), key=lambda pair: -pair[1]):
        below = max(spot(0, score)[1], below + font.size)  # type: ignore[union-attr]
        pen.text(
            (_RIGHT + 14, below), f"{name} {score:.2f}", _CONTROL if name in controls else _POLICY, font, "lm"
        )
    _save(path, image)


def record_episode(path: Path, env: RingExploreEnv, policy: Callable[[Any], Any]) -> None:
    observation, _ = env.reset(seed=0, options={"scene": _VIDEO_HOME})
    frames: list[Any] = [env.render()]
    for _ in range(env.ring.steps):
        observation = env.step(policy(observation))[0]
        frames.append(env.render())
    first, *rest = map(Image.fromarray, frames)
    _save(path, first, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)


def _save(path: Path, image: Image.Image, **options: Any) -> None:
    image.save(content := io.BytesIO(), path.suffix[1:], **options)
    write_atomic(path, content.getvalue())
