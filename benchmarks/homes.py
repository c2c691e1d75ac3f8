"""How long a home takes to be ready to render, counted in 128 px captures.

    python benchmarks/homes.py

Ready means that `load_scene` and `Episode` have returned. Captures are timed in the same homes, in the same
run, through `Episode.call`, while the camera turns on the spot at the start. The library is loaded first.
The goals are a median of 100 captures for a new home of `train` and 3 for a cached one. A new home of
`hard-train` may take 3 times as long as one of `train`, and a capture twice. A miss exits with status 1.
"""

import argparse
import statistics
import sys
import time

from scout_gym import Episode, load_scene

RESOLUTION_PX = 128
CAPTURES_PER_HOME = 24
WARM_UP_HOMES = 300
GOALS = {"new": 100, "cached": 3}
HARD_GOALS = {"new": 3, "capture": 2}
SUITES = ("train", "hard-train")


def ready(reference: str, antialias: bool) -> tuple[float, Episode]:
    started = time.process_time()
    episode = Episode(load_scene(reference), RESOLUTION_PX, antialias=antialias)
    return time.process_time() - started, episode


def capture_seconds(episode: Episode) -> float:
    spent = 0.0
    for _ in range(CAPTURES_PER_HOME):
        episode.call("rotate_camera", {"yaw_deg": 360 / CAPTURES_PER_HOME, "pitch_deg": 0})
        started = time.process_time()
        episode.call("capture_image", {})
        spent += time.process_time() - started
    return spent / CAPTURES_PER_HOME


def measure(numbers: range, antialias: bool) -> list[dict[str, float]]:
    """For each suite, the median CPU seconds for a new home, a cached one and a capture. They take turns."""
    seconds: list[dict[str, list[float]]] = [{"new": [], "cached": [], "capture": []} for _ in SUITES]
    for number in numbers:
        for suite, own in zip(SUITES, seconds, strict=True):
            spent, episode = ready(f"{suite}/{number}", antialias)
            own["new"].append(spent)
            own["capture"].append(capture_seconds(episode))
            own["cached"].append(ready(f"{suite}/{number}", antialias)[0])
    return [{name: statistics.median(values) for name, values in own.items()} for own in seconds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--homes", type=int, default=200, help="new homes to time in each mode")
    count = max(1, parser.parse_args().homes)
    for number in range(WARM_UP_HOMES):
        for suite in SUITES:
            ready(f"{suite}/{number}", True)
    met = True
    for mode, antialias in enumerate((True, False)):
        first = WARM_UP_HOMES + mode * count
        medians, hard = measure(range(first, first + count), antialias)
        print(
            f"anti-aliasing {'on' if antialias else 'off'}: a capture takes {1e3 * medians['capture']:.3f} ms"
        )
        for name, goal in GOALS.items():
            ratio = medians[name] / medians["capture"]
            met &= ratio <= goal
            print(f"  {name:6} home {1e3 * medians[name]:7.3f} ms = {ratio:5.1f} captures (goal {goal})")
        for name, goal in HARD_GOALS.items():
            ratio = hard[name] / medians[name]
            met &= ratio <= goal
            print(f"  hard {name:7} {1e3 * hard[name]:6.3f} ms = {ratio:4.2f} times train's (goal {goal})")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
