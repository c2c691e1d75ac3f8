"""From samples to the ratios that the project holds itself to."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.agreement import LEAST_DEPTH_SHARE
from benchmarks.contestants.batched import V0, V1
from benchmarks.peers import OURS, PEERS
from benchmarks.sections.batched import BARE
from benchmarks.sections.steps import BLIND, CAPTURING, CARTPOLE, MINIWORLD
from benchmarks.settings import Json
from benchmarks.timing import Clock, mixed_rate, rate
from benchmarks.views import ROOM_SCALE

_CAPTURE_GOALS = {"64": (10, 30), "128": (6, 12), "512": (3, 5)}
_BATCH_GOALS = {"64": (10, 30), "128": (7, 12), "512": (3.3, 5)}


class Goal(NamedTuple):
    measure: str
    value: float
    bound: float
    aim: float | None = None
    at_most: bool = False
    unit: str = "x"

    def reaches(self, mark: float | None) -> bool:
        return mark is not None and (self.value <= mark if self.at_most else self.value >= mark)

    @property
    def verdict(self) -> str:
        return "aim met" if self.reaches(self.aim) else "met" if self.reaches(self.bound) else "**missed**"


def capture_rates(
    captures: Json, workloads: tuple[str, ...], size: str, clock: Clock = "cpu_s"
) -> dict[str, float]:
    """Each renderer's frames a second on equally many frames of each workload."""
    return {
        name: mixed_rate(rate(captures["samples"][workload][size][name], clock) for workload in workloads)
        for name in captures["versions"]
    }


def lead(rates: dict[str, float]) -> tuple[str, float] | None:
    """The fastest peer, and how many times as fast as it we are. None if there is no peer."""
    peers = [name for name in rates if name in PEERS]
    if not peers:
        return None
    fastest = max(peers, key=rates.__getitem__)
    return fastest, rates[OURS] / rates[fastest]


def sizes_of(captures: Json) -> list[str]:
    return list(captures["samples"][ROOM_SCALE[0]])


def disagreements(sections: Json) -> list[str]:
    """Peers that did not draw what we drew, which makes their ratios meaningless."""
    return [
        f"{name} matches only {figures['depth_share']:.1%} of our depths on {workload}."
        for frames in (sections.get("captures", {}), sections.get("batched", {}).get("frames", {}))
        for workload, peers in frames.get("agreement", {}).items()
        for name, figures in peers.items()
        if not figures["depth_share"] >= LEAST_DEPTH_SHARE
    ]


def goals(sections: Json) -> Iterator[Goal]:
    """Those that `sections` have measured."""
    if captures := sections.get("captures"):
        for size in sizes_of(captures):
            if best := lead(capture_rates(captures, ROOM_SCALE, size)):
                yield Goal(
                    f"Captures against the fastest peer ({best[0]}), {size} px",
                    best[1],
                    *_CAPTURE_GOALS[size],
                )
    if steps := sections.get("steps"):
        rates = {name: rate(samples) for name, samples in steps["samples"].items()}
        if MINIWORLD in rates:
            yield Goal(
                f"Steps with a capture against {MINIWORLD}, 64 px", rates[CAPTURING] / rates[MINIWORLD], 2, 5
            )
        yield Goal(
            f"Time of a step without one against {CARTPOLE}", rates[CARTPOLE] / rates[BLIND], 10, 4, True
        )
    if vector := sections.get("vector"):
        one, two = (rate(vector["threads"][count], "wall_s") for count in "12")
        yield Goal("Vector env, two threads against one, 128 px, by wall time", two / one, 1.6, 1.9)
        (few, fast), (many, slow) = ((count, rate(samples)) for count, samples in vector["envs"].items())
        yield Goal(f"Time of a vector step, {many} envs against {few}", fast / slow, 11, at_most=True)
        memory = vector["memory"]
        label = f"Resident memory of {memory['envs']} envs on {memory['homes']} homes"
        yield Goal(label, memory["resident_bytes"] / 1e9, 1, at_most=True, unit=" GB")
    if batched := sections.get("batched"):
        yield from _batched_goals(batched)
    if triangles := sections.get("triangles"):
        for size, samples in triangles["samples"].items():
            cost = rate(samples["plain"]) / rate(samples["finer"])
            yield Goal(f"Time of a frame with ten times the triangles, {size} px", cost, 3, at_most=True)
    if startup := sections.get("startup"):
        for key, cache, limit_s in (("warm_s", "warm", 2), ("cold_s", "empty", 20)):
            seconds = statistics.median(startup[key])
            yield Goal(
                f"New process to first frame, {cache} cache", seconds, limit_s, at_most=True, unit=" s"
            )


def _batched_goals(batched: Json) -> Iterator[Goal]:
    for size in sizes_of(batched["frames"]):
        if best := lead(capture_rates(batched["frames"], ROOM_SCALE, size)):
            yield Goal(
                f"Batched frames against the fastest peer ({best[0]}), {size} px",
                best[1],
                *_BATCH_GOALS[size],
            )
    photos = {name: rate(samples) for name, samples in batched["photos"].items()}
    yield Goal(
        "Batched env's photos against those of `SpatialScoutExplore-v0`", photos[V1] / photos[V0], 3, 6
    )
    yield Goal("Batched env's photos against `BatchRenderer` alone", photos[V1] / photos[BARE], 0.5, 0.8)
    one, two = (rate(batched["threads"][count], "wall_s") for count in "12")
    yield Goal("Batched env, two threads against one, by wall time", two / one, 1.8, 1.95)
    gil = batched["gil"]
    held = 100 * (1 - gil["released_s"] / gil["cpu_s"])
    yield Goal(
        f"Batched env's time with the GIL, {gil['envs']} envs, new homes included", held, 3, 1, True, "%"
    )
    (few, fast), (many, slow) = ((count, rate(samples)) for count, samples in batched["envs"].items())
    yield Goal(f"Time of a batched step, {many} envs against {few}", fast / slow, 11, at_most=True)
    memory = batched["memory"]
    label = f"Peak memory of {memory['envs']:,} batched envs on {memory['homes']} homes"
    yield Goal(label, memory["resident_bytes"] / 1e9, 3, at_most=True, unit=" GB")
