"""Verifying a draw run: each stored drawing or reply is read and judged again, against its question."""

import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.runs import verify
from scout_gym.runs.folder import MANIFEST
from scout_gym.runs.journal import JOURNAL
from scout_gym.runs.model_pool import Watcher
from scout_gym.runs.verify import Verification, require_same
from scout_gym.tracks.draw.answering import DRAWINGS
from scout_gym.tracks.draw.benchmark import Benchmark, read_benchmark
from scout_gym.tracks.draw.drawers import DRAWERS
from scout_gym.tracks.draw.episodes import EPISODES
from scout_gym.tracks.draw.evaluation import TRACK, Evaluation
from scout_gym.tracks.draw.images import SUFFIXES, BadImage, read_image
from scout_gym.tracks.draw.question import Question, file_stem
from scout_gym.tracks.draw.questions.suite import benchmark_of, our_protocols, stored_specs
from scout_gym.tracks.draw.scores import score_run
from scout_gym.tracks.folder import Json, TrackRun, read_track_run
from scout_gym.tracks.verify import SavedReply, verify_items

_FACTS = (
    "task",
    "level",
    "question",
    "choices",
    "answer",
    "reply",
    "prediction",
    "outcome",
    "score",
    "chance",
)
_OUTDATED = " The first release defined this metric otherwise. The run's own command scores it again."
# Another CPU or JPEG library may move any pixel by a few levels, and a few on edges by more.
_SAME_LEVELS, _MOST_OTHER_PIXELS = 32, 1e-4


def verify_run(folder: Path, data: str | None, watcher: Watcher) -> Verification:
    """`data` is the run's benchmark, if that is not ours. A user's own drawer is never run."""
    run = read_track_run(folder, TRACK)
    if (command := run.manifest.settings.get("command")) == "map":
        found = verify.verify_run(folder / EPISODES, data, watcher)
        found.differences |= dict.fromkeys(
            run.incomplete, "It is not complete, so it has no result to check."
        )
        found.cannot_prove("It does not show that the calls follow from the drawings.")
        return found
    if command:
        raise ScoutError(f"{folder} holds a run of `scout draw {command}`, which has no scores to verify.")
    benchmark = read_benchmark(Path(data), defaults=our_protocols()) if data else benchmark_of(stored_specs())
    if benchmark.name != (name := run.manifest.settings.get("benchmark")):
        raise ScoutError(f"The run is of the benchmark {name!r}. Give --data its benchmark.yaml.")
    questions = {question.id: question for question in benchmark.questions}

    def check(item: str, result: Json, saved_reply: SavedReply) -> None:
        if item not in questions:
            raise ScoutError(f"{benchmark.name} has no such question.")
        with tempfile.TemporaryDirectory() as scratch:
            _check(run, benchmark, questions[item], result, saved_reply, Path(scratch))

    found = verify_items(run, check, watcher)
    if not found.differences and (overall := score_run(run)["overall"]) is not None:
        found.scores["overall"] = overall
    return found


def _check(
    run: TrackRun,
    benchmark: Benchmark,
    question: Question,
    result: Json,
    saved_reply: SavedReply,
    scratch: Path,
) -> None:
    """The question is answered again into `scratch`, with no model asked."""
    settings, item = run.manifest.settings, question.id
    drawings = list(
        filter(Path.is_file, (run.folder / DRAWINGS / f"{file_stem(item)}{end}" for end in SUFFIXES))
    )
    model = (
        Endpoint(settings["model"], answers=settings.get("answers", "text")) if "model" in settings else None
    )
    reader = Endpoint(settings["reader_model"]) if "reader_model" in settings else None
    drawer = settings["drawer"] if settings.get("drawer") in DRAWERS else None
    if drawer and DRAWERS[drawer].privileged != run.manifest.privileged:
        raise ScoutError(f"`privileged` in {MANIFEST} is not what the {drawer} drawer declares.")
    if not (model or drawer or drawings):
        if result.get("outcome") not in ("generation", "input") or result.get("score"):
            raise ScoutError(f"{DRAWINGS} lacks the drawing that was scored.")
        return
    (scratch / DRAWINGS).mkdir()
    for path in drawings:
        shutil.copy(path, scratch / DRAWINGS)
    images = None if model or drawer else run.folder / DRAWINGS
    evaluation = Evaluation(benchmark, [question], model, images, drawer, reader)
    if model or drawer or "images" in settings:
        require_same(
            MANIFEST, {"hash": run.manifest.items[item]}, {"hash": evaluation.manifest().items[item]}
        )
    job: Any = SimpleNamespace(item=item, folder=scratch, ask=lambda step, *_, **__: saved_reply(step))
    ours = evaluation.work(job)
    try:
        require_same(JOURNAL, {key: result.get(key) for key in _FACTS}, ours)
    except ScoutError as cause:
        raise ScoutError(f"{cause}{_OUTDATED * evaluation.is_outdated(item, result)}") from None
    for path in sorted(scratch.glob("*/*")):
        stored = run.folder / (name := path.relative_to(scratch))
        if (stored.exists() or path.parent.name == DRAWINGS) and not _look_alike(stored, path):
            raise ScoutError(f"{name.as_posix()} is not the picture that the replay gives.")


def _look_alike(stored: Path, ours: Path) -> bool:
    if stored.exists() and stored.read_bytes() == ours.read_bytes():
        return True
    try:
        a, b = read_image(stored).astype(int), read_image(ours)
    except BadImage:
        return False
    return a.shape == b.shape and bool((np.abs(a - b) > _SAME_LEVELS).mean() <= _MOST_OTHER_PIXELS)
