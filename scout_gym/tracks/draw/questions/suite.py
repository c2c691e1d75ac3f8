"""From stored questions to ones that can be asked. `python -m` this module writes the fixed set again."""

import gzip
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scout_gym._files import write_atomic
from scout_gym.scenes.references import expand_references
from scout_gym.tracks.draw.benchmark import Benchmark
from scout_gym.tracks.draw.protocols import Protocol, pool
from scout_gym.tracks.draw.question import Choice, Media, Question, digest_of
from scout_gym.tracks.draw.questions.spec import Spec
from scout_gym.tracks.draw.questions.stage import StagedHome
from scout_gym.tracks.draw.questions.tasks import TASKS, generate

NAME = "scout80-draw"
_MOST_HOMES = 80
_STORED = Path(__file__).with_name("scout80.jsonl.gz")


def stored_specs() -> list[Spec]:
    return [Spec.model_validate_json(line) for line in gzip.decompress(_STORED.read_bytes()).splitlines()]


def benchmark_of(specs: Iterable[Spec], name: str = NAME) -> Benchmark:
    questions, protocols = list(map(_question, specs)), our_protocols()
    return Benchmark(name, questions, {q.task: protocols[q.task] for q in questions})


def our_protocols() -> dict[str, Protocol]:
    return {name: pool()[task.protocol] for name, task in TASKS.items()}


def generated(scenes: Sequence[str], per_task: int, seed: int, tasks: Sequence[str]) -> Benchmark:
    """New questions. Of each suite, the first 80 homes are used."""
    homes = [home for scene in scenes for home in expand_references(scene, limit=_MOST_HOMES)]
    return benchmark_of(generate(homes, per_task, seed, tasks), f"{'+'.join(scenes)}-draw-{seed}")


def _question(spec: Spec) -> Question:
    task = TASKS[spec.task]
    return Question(
        id=spec.id,
        task=spec.task,
        level=task.level,
        text=spec.text,
        answer=spec.answer,
        choices=tuple(Choice(*choice) for choice in spec.choices),
        metric=task.metric,
        metric_config=task.metric_config,
        places=spec.places,
        has_options=bool(spec.options),
        chance=spec.chance,
        own=True,
        digest=digest_of(spec.model_dump(exclude_defaults=True)),
        load=partial(_media, spec),
    )


def _media(spec: Spec) -> Media:
    stage, pose = StagedHome(spec.home, spec.hidden, spec.props), spec.shots[0].pose
    sources, options = ([stage.picture(shot) for shot in shots] for shots in (spec.shots, spec.options))
    if pose is None:
        return Media(sources)
    depth_m, ids = stage.labels(pose)
    regions = [ids == stage.number(id) for id in spec.subjects]
    return Media(sources, options, np.any(regions, axis=0) if spec.answer is None else None, regions, depth_m)


if __name__ == "__main__":
    lines = (spec.model_dump_json() + "\n" for spec in generate(expand_references("scout80")))
    write_atomic(_STORED, gzip.compress("".join(lines).encode(), mtime=0))
