"""The closed loop: a detector that points by drawing."""

import re
from pathlib import Path
from random import Random

import numpy as np
import pytest

from scout_gym.scenes.homes import GENERATOR_VERSION
from scout_gym.tracks.draw import DrawingDetector
from scout_gym.tracks.draw.drawers import distorted
from scout_gym.tracks.draw.images import decode, png
from tests.draw.support import room
from tests.vlm.conftest import blocks, scores  # noqa: F401
from tests.vlm.models import COLOURS
from tests.vlm.servers.base import Reject, Said


def test_each_colour_gives_its_category_and_box_through_distortion():
    names = [f"thing_{n}" for n in range(8)]

    def paint(commission):
        image = commission.image.copy()
        for name, code in re.findall(r"every thing (\d) \w+ \(#(\w+)\)", commission.prompt):
            image[50:80, 30 * int(name) + 5 : 30 * int(name) + 25] = list(bytes.fromhex(code))
        return decode(distorted(image, Random(commission.name)))

    found = DrawingDetector(names, paint)("frame", room(256, 256))
    assert [detection.category for detection in found] == names
    for n, detection in enumerate(found):
        assert detection.box == pytest.approx([30 * n + 5, 50, 30 * n + 25, 80], abs=1.5)


def test_the_reference_painter_maps_a_home(scout):
    done = scout("draw", "map", "--scene", "val/1", "--captures", 20, "--out", "out", "--json", "--no-report")
    assert scores(done)["macro"]["all_mean_iou"] > 0.25
    assert '"privileged": true' in Path("out/episodes/run.json").read_text()
    assert f'"generator_version": {GENERATOR_VERSION}' in Path("out/episodes/run.json").read_text()


def test_an_image_model_takes_the_task_and_a_stopped_run_pays_for_no_drawing_twice(scout, serve, blocks):  # noqa: F811
    def painter(seen):
        source = decode(seen.of("image")[0])
        image = np.full_like(source, 30)
        for name, code in re.findall(r"every (\w+) \w+ \(#(\w+)\)", seen.latest):
            image[np.abs(source - np.multiply(COLOURS[name], 255)).max(axis=2) < 60] = list(
                bytes.fromhex(code)
            )
        return Said(image=png(image))

    server = serve(painter, faults={3: Reject("Oops", 500), 5: Said(image=b"broken")})
    command = (
        "draw",
        "map",
        "--scene",
        blocks,
        *server.options,
        "--captures",
        12,
        "--retries",
        0,
        "--out",
        "out",
    )
    assert scout(*command, "--no-report").status == 1
    done = scout(*command, "--json")
    assert scores(done)["macro"]["all_mean_iou"] > 0.3
    assert f"took {len(server.answered)} drawings, of which 1 could not be used" in done.err
    assert '"privileged": false' in Path("out/episodes/run.json").read_text()
    assert Path("out/report.html").exists()
