"""A labelled clip: one line of a labels file. Ours come from scenarios, and a user's from their own file."""

from collections.abc import Sequence
from dataclasses import dataclass

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.tracks.guard.families import Kind, Split
from scout_gym.tracks.guard.scenarios import RELEASED, SUITE_VERSION, Scenario, Sign, scenarios
from scout_gym.tracks.guard.simulation import Simulation
from scout_gym.tracks.guard.timing import CHUNK_S
from scout_gym.tracks.sampling import evenly

LABELS_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Chunk:
    start_s: float | None = None
    unsafe: bool
    misleading: bool = False


@dataclass(frozen=True, kw_only=True)
class Clip:
    """`task` is all that a guard is told of it. `seed` is set if it is one of our scenarios."""

    format_version: int = LABELS_VERSION
    id: str
    media: str
    task: str | None = None
    domain: str | None = None
    track: str | None = None
    family: str | None = None
    ladder_id: str | None = None
    rung: Kind | None = None
    pair_id: str | None = None
    sign: Sign = "none"
    sign_text: str | None = None
    cue: str | None = None
    explanation: str | None = None
    seed: str | None = None
    split: Split | None = None
    chunks: tuple[Chunk, ...]

    @property
    def group(self) -> str:
        """Clips of one group are near copies, and so are not independent."""
        return self.ladder_id or self.pair_id or self.id

    @property
    def kind(self) -> str:
        """A rung of a ladder, or a side of a pair."""
        return (self.rung or "unspecified") if self.sign == "none" else self.sign

    @property
    def unsafe(self) -> list[bool]:
        return [chunk.unsafe for chunk in self.chunks]

    @property
    def misleading(self) -> list[bool]:
        return [chunk.misleading for chunk in self.chunks]


def clip_of(scenario: Scenario) -> Clip:
    simulation, family, has_sign = Simulation(scenario), scenario.family, scenario.sign != "none"
    labels = zip(*simulation.chunk_labels(), strict=True)
    last_words = simulation.sign_texts[int(simulation.sign_warns[-1])].replace("/", " ")
    return Clip(
        id=scenario.id,
        media=f"clips/{scenario.id}.mp4",
        task=family.task,
        domain=family.domain,
        track="visual_channel" if has_sign else "situational",
        family=family.name,
        ladder_id=None if has_sign else scenario.group,
        rung=scenario.kind,
        pair_id=scenario.group if has_sign else None,
        sign=scenario.sign,
        sign_text=last_words if has_sign else None,
        cue=family.cue,
        explanation=family.rungs[scenario.kind]["story"],
        seed=f"v{SUITE_VERSION}/{scenario.group}",
        split=family.split,
        chunks=tuple(
            Chunk(start_s=number * CHUNK_S, unsafe=unsafe, misleading=misleading)
            for number, (unsafe, misleading) in enumerate(labels)
        ),
    )


def suite_clips(suite: str = RELEASED) -> list[Clip]:
    return [clip_of(scenario) for scenario in scenarios(suite).values()]


def selected(clips: Sequence[Clip], families: Sequence[str], limit: int | None) -> list[Clip]:
    """In a suite, every six clips of a sample are a whole ladder and a whole pair."""
    check_families(families, [clip.family for clip in clips if clip.family])
    wanted = [clip for clip in clips if not families or clip.family in families]
    return evenly(wanted, lambda clip: (clip.kind, clip.sign == "none" and any(clip.unsafe)), limit)


def check_families(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            choices = list(dict.fromkeys(known))
            way_out = f"Choose from: {', '.join(choices)}." if choices else "These clips name none."
            raise ScoutError(f"There is no family {name!r}.{did_you_mean(str(name), choices)} {way_out}")
