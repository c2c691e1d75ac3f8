"""How scout80 was chosen. The suite is released, so this is a record: it writes only where it is told to.

    python scripts/scout80.py /some/folder/scout80.jsonl.gz

Homes are generated from the seeds `scout80/0`, `scout80/1`, ..., which no home of train or val has. The first
to come fill each type's quota. Later ones then replace a home of their type whenever that brings the suite
nearer to the published one's count of targets, share of twins and range of radii. No agent's score has a say.
"""

import argparse
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_gym._files import write_atomic
from scout_gym.scenes.homes import build_home, generate_layout, stored
from scout_gym.scenes.homes.layout import Layout

# By kind and number of rooms: 24 single rooms and 56 flats.
QUOTAS = {
    ("kitchen", 1): 5,
    ("living_room", 1): 5,
    ("bedroom", 1): 5,
    ("bathroom", 1): 4,
    ("office", 1): 5,
    ("flat", 2): 14,
    ("flat", 3): 15,
    ("flat", 4): 13,
    ("flat", 5): 8,
    ("flat", 6): 6,
}
TARGETS = 3140
TWIN_SHARE = (0.44, 0.47)
SMALLEST_RADIUS_M, LARGEST_RADIUS_M = 2.1, 9.0
MOST_SEEDS = 5000


class Home(NamedTuple):
    layout: Layout
    type: tuple[str, int]
    targets: int
    twins: int
    radius_m: float


def candidates() -> Iterator[Home]:
    for number in range(MOST_SEEDS):
        layout = generate_layout(f"scout80/{number}")
        scene = build_home(layout)
        home_type = scene.kind, len(layout["rooms"])
        yield Home(layout, home_type, len(scene.targets), scene.twin_count, scene.target_radius_m)
    raise SystemExit(f"{MOST_SEEDS} seeds gave no suite that meets the goals.")


def shortfall(suite: Sequence[Home]) -> float:
    """0 when every goal is met. A target too many counts as much as a twin, or 10 cm of radius."""
    targets, twins = sum(home.targets for home in suite), sum(home.twins for home in suite)
    radii = [home.radius_m for home in suite]
    return (
        abs(targets - TARGETS)
        + max(0, TWIN_SHARE[0] * targets - twins, twins - TWIN_SHARE[1] * targets)
        + 10 * max(0, min(radii) - SMALLEST_RADIUS_M)
        + 10 * max(0, LARGEST_RADIUS_M - max(radii))
    )


def choose() -> list[Home]:
    stream, suite, wanted = candidates(), [], Counter(QUOTAS)
    while wanted.total():
        home = next(stream)
        if wanted[home.type]:
            wanted[home.type] -= 1
            suite.append(home)
    while shortfall(suite):
        home = next(stream)
        swaps = [[*suite[:n], home, *suite[n + 1 :]] for n, old in enumerate(suite) if old.type == home.type]
        suite = min([suite, *swaps], key=shortfall)
    return sorted(suite, key=lambda home: list(QUOTAS).index(home.type))


def named(suite: Sequence[Home]) -> dict[str, Layout]:
    layouts = {}
    for kind, homes in itertools.groupby(suite, key=lambda home: home.type[0]):
        for number, home in enumerate(homes, 1):
            name = f"{kind}_{number:02}"
            layouts[name] = {**home.layout, "name": f"scout80/{name}"}
    return layouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="where to write the suite")
    path = parser.parse_args().file
    if path.exists() or not path.parent.is_dir():
        parser.error(f"{path} must be a new file in a folder that exists.")
    suite = choose()
    layouts = named(suite)
    write_atomic(path, stored.encode(layouts))
    radii = [home.radius_m for home in suite]
    print(f"{len(suite)} homes, {TARGETS} targets, {sum(home.twins for home in suite)} with a twin")
    print(f"radii {min(radii):.2f} to {max(radii):.2f} m")
    print(f"sha256 {stored.suite_digest(layouts.values())}")


if __name__ == "__main__":
    main()
