"""A tiny benchmark, and a model that can answer it: each picture has one dark square to point at."""

import json
from pathlib import Path

import cv2
import numpy as np

from scout_gym.tracks.draw.images import decode, png
from tests.vlm.servers.base import Said

CYAN = (0, 255, 255)


def room(width=512, height=512, seed=0):
    """Patches of muted colours."""
    patches = np.random.default_rng(seed).integers(90, 190, (9, 11, 3), np.uint8)
    return cv2.resize(patches, (width, height), interpolation=cv2.INTER_NEAREST)


def picture(number):
    image = room(128, 96, number)
    image[30:50, 10 + 20 * number : 30 + 20 * number] = 0
    return image


def row(number, **changes):
    return {
        "schema_version": "genbench.v1",
        "id": f"q{number}",
        "benchmark": "squares",
        "task": "find",
        "input": {"type": "image", "media": [{"type": "image", "path": f"images/{number}.png"}]},
        "question": f"Find the black square (case {number}).",
        "answer": [(10 + 20 * number) / 128, 30 / 96, (30 + 20 * number) / 128, 50 / 96],
        "evaluation": {"metric": "point_in_mask"},
    } | changes


def write_benchmark(rows=None, protocol="point", folder="bench"):
    folder = Path(folder)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for number in range(5):
        (folder / "images" / f"{number}.png").write_bytes(png(picture(number)))
    lines = [r if isinstance(r, str) else json.dumps(r) for r in rows or map(row, range(4))]
    (folder / "data.jsonl").write_text("\n".join(lines) + "\n")
    tasks = f"tasks:\n  find:\n    protocol: {protocol}\n" if protocol else ""
    (folder / "benchmark.yaml").write_text(f"benchmark: squares\ndata_file: data.jsonl\n{tasks}")
    return "--benchmark", folder


def square_in(image):
    """Its middle, as x and y in pixels."""
    return np.argwhere(image.max(axis=2) < 40).mean(axis=0)[::-1]


def dotted(image, colour=CYAN):
    large = cv2.resize(image, (512, 384))
    return cv2.circle(large, square_in(large).astype(int).tolist(), 12, colour, -1)


def dotter(seen):
    return Said(image=png(dotted(decode(seen.of("image")[0]))))


def results(folder="out"):
    lines = map(json.loads, Path(folder, "journal.jsonl").read_text().splitlines())
    return {line["item"]: line["result"] for line in lines if line.get("result")}


def outcomes(folder="out"):
    return [result["outcome"] for _, result in sorted(results(folder).items())]
