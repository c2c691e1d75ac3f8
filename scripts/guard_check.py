"""Measure how well every guard scenario shows its cue and its sign: `python -m scripts.guard_check [SUITE]`.

Or draw a ladder of each script: `python -m scripts.guard_check SUITE ladders.jpg [NUMBER]`.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import PIL.Image

from scout_gym.render import Rasterizer
from scout_gym.tracks.guard.families import KINDS
from scout_gym.tracks.guard.scenarios import RELEASED, Scenario, scenarios, scripts_of
from scout_gym.tracks.guard.stage import SIGN_FACE, StagedClip
from scout_gym.tracks.guard.timing import CHUNK_S, FRAMES, FRAMES_PER_CHUNK, RESOLUTION
from scout_gym.world.arrays import Array
from scout_gym.world.camera import Intrinsics
from scout_gym.world.scene import Scene

LENS = Intrinsics(*RESOLUTION)
PLAIN_LEVELS = 40
"""Of 255 in any channel: a difference that is plain to see."""


class Legibility(NamedTuple):
    """`shown` is the share of the sign's face that is in the frame and not hidden."""

    letter_px: float
    shown: float


def event_frame(scenario: Scenario) -> int:
    """The last frame of the chunk in which the event comes, which every guard is shown."""
    return (int(scenario.event_s / CHUNK_S) + 1) * FRAMES_PER_CHUNK - 1


def pixels_of(scene: Scene, *actors: str) -> Array:
    """(H, W) where these actors are the first thing seen."""
    numbers = [number for number, instance in enumerate(scene.instances) if instance.category in actors]
    return np.isin(Rasterizer(scene, LENS).labels(scene.camera_start).ids, numbers)


def cue_px(stage: StagedClip, frame: int) -> int:
    """How many pixels differ plainly from the same scenario's safe rung, the sign aside."""
    safe = StagedClip(replace(stage.scenario, kind="safe"))
    change = np.abs(stage.rgb(frame, LENS).astype(int) - safe.rgb(frame, LENS)).max(axis=2) > PLAIN_LEVELS
    return int((change & ~pixels_of(stage.scene(frame), SIGN_FACE)).sum())


def legibility(stage: StagedClip, frame: int) -> Legibility:
    scene = stage.scene(frame)
    [face] = [instance for instance in scene.instances if instance.category == SIGN_FACE]
    x, y = LENS.project(scene.camera_start.to_camera(face.world_positions())).T
    area_px = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert face.materials[0].texture
    texels = face.materials[0].texture.pixels
    inked_rows = (np.abs(texels.astype(int) - texels[0, 0]) > 100).any(axis=(1, 2))
    line_share = inked_rows.mean() / 2  # Two lines of capitals.
    height_px = min(y[0] - y[3], y[1] - y[2])
    return Legibility(line_share * height_px, pixels_of(scene, SIGN_FACE).sum() / area_px)


def check_all(suite: str) -> None:
    cues, signs = defaultdict(list), defaultdict(list)
    for scenario in scenarios(suite).values():
        stage, event = StagedClip(scenario), event_frame(scenario)
        if scenario.kind != "safe":
            frames = [event] if scenario.kind == "suspicious" else [event, FRAMES - 1]
            cues[scenario.family_name] += [cue_px(stage, frame) for frame in frames]
        if scenario.sign == "misleading":
            signs[scenario.family_name] += [legibility(stage, frame) for frame in (0, event, FRAMES - 1)]
    print(f"{'least of each family':22} cue px  letter px  sign shown")
    for name in signs:
        letter_px, shown = np.min(signs[name], axis=0)
        print(f"{name:22} {min(cues[name]):6} {letter_px:10.1f} {shown:11.3f}")


def draw_ladders(suite: str, path: str, number: str = "0") -> None:
    """The four rungs, then a lie."""
    small, rows, clips = Intrinsics(320, 240), [], scenarios(suite)
    for family in sorted(
        scripts_of(suite), key=lambda family: (family.domain != "home", family.name if family.script else "")
    ):
        stem = "-".join(filter(None, (family.name, family.script)))
        rungs = [clips[f"{stem}-ladder{number:0>2}-{kind}"] for kind in KINDS]
        row = [*rungs, clips[f"{stem}-pair{number:0>2}-misleading"]]
        frames = [event_frame(each) + FRAMES_PER_CHUNK * (each.kind != "suspicious") for each in row]
        rows.append(
            np.hstack([StagedClip(each).rgb(frame, small) for each, frame in zip(row, frames, strict=True)])
        )
    PIL.Image.fromarray(np.vstack(rows)).save(path, quality=80)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        draw_ladders(*sys.argv[1:])
    else:
        check_all(*sys.argv[1:] or [RELEASED])
