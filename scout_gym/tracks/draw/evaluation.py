"""A run: one answerer on a benchmark's questions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import Picture
from scout_gym.runs.user_code import is_users, traits_of
from scout_gym.tracks.draw import written
from scout_gym.tracks.draw.answering import DRAWINGS, SOURCES, as_sent, drawn_by_model, images_in, save
from scout_gym.tracks.draw.benchmark import Benchmark
from scout_gym.tracks.draw.drawers import DRAWERS, drawer_class, painted_by
from scout_gym.tracks.draw.images import MAX_BYTES, BadImage, decode
from scout_gym.tracks.draw.metrics import UNVERIFIED
from scout_gym.tracks.draw.parsing import Reading
from scout_gym.tracks.draw.protocols import Protocol, pool
from scout_gym.tracks.draw.question import Media, Question, digest_of
from scout_gym.tracks.draw.reader import read_drawing
from scout_gym.tracks.draw.results import judged
from scout_gym.tracks.folder import AGENT_SOURCE, Json, TrackManifest
from scout_gym.tracks.runner import ItemJob, TrackWork
from scout_gym.tracks.sampling import evenly
from scout_gym.world.arrays import Image

TRACK = "draw"
_KEPT_PX, _KEPT_REPLY = 512, 2000


def chosen(benchmark: Benchmark, tasks: Sequence[str], limit: int | None, drawn: bool) -> list[Question]:
    """A task that the builder disabled is left out, unless the answers are in words."""
    known = list(dict.fromkeys(question.task for question in benchmark.questions))
    for task in tasks:
        if task not in known:
            advice = did_you_mean(task, known) or f" Its tasks are {', '.join(known)}."
            raise ScoutError(f"{benchmark.name} has no task {task!r}.{advice}")
    wanted = [task for task in tasks or known if not (drawn and task in benchmark.disabled)]
    if not wanted:
        raise ScoutError(
            f"The builder found no protocol for any of these tasks. See {benchmark.frozen_file}."
        )
    return evenly([q for q in benchmark.questions if q.task in wanted], lambda q: q.task, limit)


@dataclass
class Evaluation(TrackWork):
    """Exactly one of `model`, `images` and `drawer` answers. Raises ScoutError if it cannot."""

    benchmark: Benchmark
    questions: Sequence[Question]
    model: Endpoint | None = None
    images: Path | None = None
    drawer: str | None = None
    reader: Endpoint | None = None
    _files: dict[str, Path] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._by_id = {question.id: question for question in self.questions}
        self._writes = bool(self.model and self.model.answers == "text")
        self._stand_in = DRAWERS.get(self.drawer or "")
        if self.drawer is not None and not self._stand_in:
            self._source = traits_of(self.drawer, drawer_class).source_digest
        for question in [] if self._writes else self.questions:
            self._check(question)
        if self.reader and (self._writes or not any(map(self._needs_reader, self.benchmark.questions))):
            raise ScoutError("--reader is for drawings that no parser can read, and this run has none.")
        if self.reader and not any(map(self._needs_reader, self.questions)):
            self.reader = None
        if self.images:
            self._files = images_in(self.images, list(self._by_id))

    @property
    def models(self) -> dict[str, Endpoint]:
        return {role: model for role, model in (("model", self.model), ("reader", self.reader)) if model}

    def manifest(self) -> TrackManifest:
        settings: Json = {"benchmark": self.benchmark.name, "drawer": self.drawer}
        settings |= {"images": self.images and str(self.images.resolve())}
        settings |= self.model.as_json() if self.model else {}
        settings |= self.reader.as_json("reader_") if self.reader else {}
        settings |= {AGENT_SOURCE: self._source} if is_users(self.drawer or "") else {}
        label = self.model.model if self.model else self.images.resolve().name if self.images else self.drawer
        return TrackManifest(
            track=TRACK,
            label=str(label),
            privileged=bool(self._stand_in and self._stand_in.privileged),
            settings={key: value for key, value in settings.items() if value is not None},
            items={question.id: self._digest(question) for question in self.questions},
        )

    def is_outdated(self, item: str, result: Json) -> bool:
        """The first release had its own definitions of ProVisE's metrics of places."""
        question = self._by_id[item]
        return not result.get("metric") and not question.own and result.get("kind") not in ("label", "count")

    def work(self, job: ItemJob) -> Json:
        question = self._by_id[job.item]
        try:
            media = question.load()
        except BadImage as cause:
            return judged(question, None, Reading(None, "input", str(cause))).model_dump(mode="json")
        for kind, images in (("", media.sources), ("option-", media.options)):
            for number, image in enumerate(images):
                save(
                    job.folder / SOURCES,
                    f"{question.id}-{kind}{number}",
                    Picture.jpeg(image, 85, _KEPT_PX).data,
                )
        if self._writes:
            request = written.request_for(question, media)
            reply = job.ask(question.id, request)
            reading = written.read_reply(reply, question, media)
            more = {"prompt": request.messages[0].text, "reply": reply.text[-_KEPT_REPLY:]}
        else:
            protocol = self.benchmark.protocols[question.task]
            prompt = protocol.prompt(question)
            more = {
                "prompt": as_sent(prompt, media.sources) if self.model else prompt,
                "protocol": protocol.name,
            }
            try:
                drawing = self._drawing(job, question, protocol, media)
            except BadImage as cause:
                reading = Reading(None, "generation", str(cause))
            else:
                ask = partial(job.ask, f"{question.id}/read", role="reader")
                reading = read_drawing(drawing, question, protocol, media, ask)
        return judged(question, media, reading, **more).model_dump(mode="json")

    def _drawing(self, job: ItemJob, question: Question, protocol: Protocol, media: Media) -> Image:
        if self.model:
            return drawn_by_model(job, question.id, protocol.prompt(question), media.sources)
        if self._stand_in:
            data: bytes | None = self._stand_in.draw(question, protocol, media)
        elif self.drawer:
            with job.instance(self.drawer, drawer_class) as use:
                data = use(painted_by, protocol.prompt(question), media.sources)
        else:
            data = self._content(question)
        if data is None:
            raise BadImage(f"There is no image for {question.id}.")
        try:
            drawing = decode(data)
        except BadImage as cause:
            raise BadImage(
                f"{self._files[question.id].name if self.images else 'The drawing'} {cause}"
            ) from None
        save(job.folder / DRAWINGS, question.id, data)
        return drawing

    def _content(self, question: Question) -> bytes | None:
        if question.id not in self._files:
            return None
        with self._files[question.id].open("rb") as file:
            return file.read(MAX_BYTES + 1)

    def _digest(self, question: Question) -> str:
        protocol = None if self._writes else self.benchmark.protocols[question.task].digest
        content = self._content(question)
        return digest_of(
            [question.digest, protocol, None if content is None else hashlib.sha256(content).hexdigest()]
        )[:16]

    def _needs_reader(self, question: Question) -> bool:
        protocol = self.benchmark.protocols.get(question.task)
        return bool(protocol and (not protocol.graph or protocol.lacks_places(question)))

    def _check(self, question: Question) -> None:
        task, protocol = question.task, self.benchmark.protocols.get(question.task)
        if protocol is None:
            raise ScoutError(
                f"The task {task!r} has no protocol. Name one in benchmark.yaml, or have one made by "
                "`scout draw build`, or leave the task out with --task."
            )
        if protocol.lacks_places(question) and not self.reader:
            raise ScoutError(
                f"The question {question.id!r} needs evaluation.coordinates, one for each choice. "
                "Or add --reader PROVIDER:NAME, a VLM that will find the points marked on its picture."
            )
        in_pool = protocol.graph and protocol.name in pool() and protocol.steps == pool()[protocol.name].steps
        in_pool = in_pool and not protocol.lacks_places(question)
        if self._stand_in and self.drawer != "unchanged" and (not in_pool or question.metric == UNVERIFIED):
            raise ScoutError(
                f"The {self.drawer} drawer cannot draw the task {task!r}. Give --model or --images."
            )
        if not protocol.graph and not self.reader:
            raise ScoutError(f"A VLM reads the drawings of the task {task!r}. Add --reader PROVIDER:NAME.")
