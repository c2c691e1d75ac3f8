"""The size of a report of 80 tasks with 40 frames each, and how soon it opens.

    python -m benchmarks.report_size FOLDER

It needs Playwright, and chromium on PATH. A second call reuses the run in FOLDER.
"""

import argparse
import base64
import io
import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
import PIL.Image

from scout_gym import list_scenes
from scout_gym.cli.progress import Progress
from scout_gym.runs import runner
from scout_gym.runs.report.build import write_report
from scout_gym.runs.settings import Settings
from scout_gym.runs.trace import TRACE, read_trace
from scout_gym.task.access import Tools, Truth
from scout_gym.task.calls import frame_name
from scout_gym.world.camera import Intrinsics, Pose

FRAMES = 40
WORDS = "The model says this. " * 50  # The page stores text as it is, so only its length matters.
_STAND_OFF_M, _SLIP_PX = 1.8, 8
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Photographer:
    """Aims each frame at a target, since a bare wall would compress too well. Then it triangulates all."""

    privileged = True

    def run(self, tools: Tools, seed: int, truth: Truth) -> None:
        rng, start, targets = np.random.default_rng(seed), truth.scene.camera_start, truth.scene.targets
        poses = [start]
        for target in (targets * FRAMES)[: FRAMES - 1]:
            back = start.position - target.centre + (*rng.normal(0, 0.7, 2), 0)
            place = target.centre + back * min(_STAND_OFF_M / float(np.linalg.norm(back)), 1)
            last, pose = poses[-1], Pose.looking_at(place, target.centre)
            yaw_deg = (pose.yaw_deg - last.yaw_deg + 180) % 360 - 180
            move = dict(zip("xyz", start.to_camera(place).tolist(), strict=True))
            turn = {"yaw_deg": yaw_deg, "pitch_deg": pose.pitch_deg - last.pitch_deg}
            tools.turn([("set_camera_position", move), ("rotate_camera", turn), ("capture_image", {})])
            poses.append(pose)
        for target in targets:
            seen = np.array([pose.to_camera(target.centre) for pose in poses])
            pixels = Intrinsics.of(512).project(seen) + rng.normal(0, _SLIP_PX, (FRAMES, 2))
            inside = np.flatnonzero((seen[:, 0] > 0) & (np.abs(pixels - 256) < 256).all(axis=1))
            nearest = inside[seen[inside, 0].argsort()[:3]]
            marks = [{"frame": frame_name(n), "pixel_xy": pixels[n].tolist()} for n in nearest]
            fix = tools.call("triangulate_observations", {"id": target.id, "observations": marks})
            if not fix.refused:
                tools.call(
                    "submit_positions", {"predictions": [{"id": target.id, "xyz_m": fix.data["xyz_m"]}]}
                )
        tools.call("finish_mapping", {})


def add_words(trace: Path) -> None:
    """A reply before each turn's calls, as in a model's run."""
    lines, turn = [], 0
    for row in read_trace(trace):
        if row["turn"] != turn:
            lines.append({"turn": (turn := row["turn"]), "reply": {"text": WORDS}})
        if "reply" not in row:
            lines.append(row)
    trace.write_text("".join(json.dumps(line) + "\n" for line in lines))


def median_frame_px(report: Path) -> float:
    """A task's frames are all of one size."""
    firsts = re.findall(rf'"{frame_name(1)}":"data:image/\w+;base64,([^"]+)', report.read_text("utf-8"))
    return median(PIL.Image.open(io.BytesIO(base64.b64decode(first))).width for first in firsts)


def seconds_to_open(report: Path) -> tuple[float, float]:
    """Until the first task is drawn: by the clock, and in CPU time over all of the browser's processes."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        page, session = browser.new_page(), browser.new_browser_cdp_session()

        def cpu_s() -> float:
            return sum(
                process["cpuTime"] for process in session.send("SystemInfo.getProcessInfo")["processInfo"]
            )

        before_s, started = cpu_s(), time.perf_counter()
        page.goto(report.resolve().as_uri())
        page.wait_for_selector("#frame image")
        return time.perf_counter() - started, cpu_s() - before_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with closing(Progress("tasks")) as progress:
        settings = Settings("benchmarks.report_size:Photographer")
        runner.run(settings, list_scenes("scout80"), folder, None, 1, progress)
    for trace in folder.glob(f"*/{TRACE}"):
        add_words(trace)
    print("| Report | MB | Median frame px | CPU s to write | s to open | CPU s to open |")
    for name, quick in (("report.html", False), ("quick.html", True)):
        started = time.process_time()
        write_report([folder], folder / name, quick=quick)
        writing_s, size_mb = time.process_time() - started, (folder / name).stat().st_size / 1e6
        clock_s, cpu_s = seconds_to_open(folder / name)
        times = f"{writing_s:.0f} | {clock_s:.1f} | {cpu_s:.1f}"
        print(f"| {name} | {size_mb:.1f} | {median_frame_px(folder / name):.0f} | {times} |")


if __name__ == "__main__":
    main()
