"""Learn the `blind` baseline's priors from `train`: python scripts/blind_priors.py [--homes N] [--out FILE]

The best guess under IoU is a mode, not a mean. So a category gets the height that overlaps its examples
most, and, for each band of target radius, the densest spots on the floor plan around the start.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from scout_gym import load_scene
from scout_gym._files import write_atomic
from scout_gym.agents.blind import ANY_CATEGORY, LEVEL_START, PRIORS_PATH, PRIORS_VERSION
from scout_gym.scenes.homes import GENERATOR_VERSION

RADIUS_BOUNDS_M = [3.0, 4.2, 6.0]
MOST_SPOTS = 6
CELL_M, REACH_M, BLUR_M = 0.1, 5.0, 0.35
POOLED_EXAMPLES = 40
"""Each category's density is mixed with that of all categories, as if from so many more examples."""
LINE_M = np.arange(-REACH_M, REACH_M + CELL_M / 2, CELL_M)


def examples(homes: int) -> dict[str, np.ndarray]:
    """By category, rows of: band, x, y, z in the level frame, width, height, and the number in its home."""
    rows = defaultdict(list)
    for number in range(homes):
        scene = load_scene(f"train/{number}")
        band = np.searchsorted(RADIUS_BOUNDS_M, scene.target_radius_m, side="right")
        categories = [target.category for target in scene.targets]
        for target in scene.targets:
            centre_m = LEVEL_START.to_world(scene.camera_start.to_camera(target.centre))
            size_m = target.box_max - target.box_min
            row = (band, *centre_m, size_m[:2].mean(), size_m[2], categories.count(target.category))
            rows[target.category].append(row)
            rows[ANY_CATEGORY].append(row)
    return {category: np.array(rows[category]) for category in sorted(rows)}


def best_height(rows: np.ndarray) -> float:
    """Wide examples count for more, since a guess is likelier to touch them at all."""
    heights_m, widths_m, talls_m = rows[:, 3], rows[:, 4], rows[:, 5]
    candidates_m = np.quantile(heights_m, np.linspace(0, 1, 101))
    shared_m = (talls_m - np.abs(candidates_m[:, None] - heights_m)).clip(min=0)
    return round(float(candidates_m[((shared_m / (2 * talls_m - shared_m)) @ widths_m**2).argmax()]), 3)


def density(rows: np.ndarray) -> np.ndarray:
    """Examples per cell, blurred, and mirrored since left and right are alike."""
    edges_m = np.append(LINE_M, REACH_M + CELL_M) - CELL_M / 2
    counts = np.histogram2d(rows[:, 1], rows[:, 2], (edges_m, edges_m))[0]
    return gaussian_filter(counts + counts[:, ::-1], BLUR_M / CELL_M) / 2


def best_spots(chances: np.ndarray, width_m: float, count: int) -> list[list[float]]:
    """Peaks that are a width apart, so that twins do not compete for one target."""
    spots = []
    for _ in range(count):
        x, y = LINE_M[list(np.unravel_index(chances.argmax(), chances.shape))].round(1).tolist()
        spots.append([x + 0.0, y + 0.0])
        chances = chances * (np.hypot(LINE_M[:, None] - x, LINE_M - y) > width_m)
    return spots


def learn(homes: int) -> dict:
    by_category, bands = examples(homes), range(len(RADIUS_BOUNDS_M) + 1)
    everything = by_category[ANY_CATEGORY]
    pooled = [density(everything[everything[:, 0] == band]) for band in bands]
    pooled = [POOLED_EXAMPLES * cells / max(cells.sum(), 1) for cells in pooled]
    categories = {}
    for category, rows in by_category.items():
        width_m, count = np.median(rows[:, 4]), min(int(rows[:, 6].max()), MOST_SPOTS)
        spots = [
            best_spots(density(rows[rows[:, 0] == band]) + pooled[band], width_m, count) for band in bands
        ]
        categories[category] = {"height_m": best_height(rows), "spots_m": spots}
    source = {"suite": "train", "homes": homes, "generator_version": GENERATOR_VERSION}
    return {
        "version": PRIORS_VERSION,
        "source": source,
        "radius_bounds_m": RADIUS_BOUNDS_M,
        "categories": categories,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=1500, help="how many train homes to learn from")
    parser.add_argument("--out", type=Path, default=PRIORS_PATH)
    options = parser.parse_args()
    if options.homes < 1:
        parser.error("--homes must be at least 1.")
    text = json.dumps(learn(options.homes), separators=(",", ":")).replace("]]]},", "]]]},\n")
    write_atomic(options.out, text.encode() + b"\n")
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
