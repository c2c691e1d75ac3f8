"""A build: for each task one proposal, one revision, then the fallback; failing those, it is disabled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import UserMessage
from scout_gym.tracks.draw.benchmark import Benchmark
from scout_gym.tracks.draw.builder.planner import opening, proposal_in, protocol_of
from scout_gym.tracks.draw.builder.smoke import NEEDED, smoke_test
from scout_gym.tracks.draw.evaluation import TRACK
from scout_gym.tracks.draw.frozen import Built, freeze
from scout_gym.tracks.draw.images import BadImage
from scout_gym.tracks.draw.protocols import Protocol, pool
from scout_gym.tracks.draw.question import Media, Question, digest_of
from scout_gym.tracks.folder import Json, TrackManifest, read_track_run
from scout_gym.tracks.runner import ItemJob, TrackWork

SAMPLES = 3
_KEPT = "kept"


@dataclass(frozen=True)
class Build(TrackWork):
    """`models` has the roles `planner`, `model` (which draws) and `reader`."""

    benchmark: Benchmark
    models: Mapping[str, Endpoint]

    def manifest(self) -> TrackManifest:
        settings: Json = {"command": "build", "benchmark": self.benchmark.name}
        for role, model in self.models.items():
            settings |= model.as_json("" if role == "model" else f"{role}_")
        # Tasks that are frozen stay listed, so that a build which stopped halfway resumes.
        tasks = dict.fromkeys(question.task for question in self.benchmark.questions)
        items = {task: digest_of([q.digest for q in self._questions(task)])[:16] for task in tasks}
        return TrackManifest(
            track=TRACK, label=f"build-{self.benchmark.name}", settings=settings, items=items
        )

    def work(self, job: ItemJob) -> Json:
        if known := self.benchmark.protocols.get(job.item):
            kept = Built(decision=_KEPT, reason="It already had one.", protocol=known, sha256=known.digest)
            return kept.model_dump(mode="json")
        questions = self._questions(job.item)
        samples = _samples(questions)
        request, attempts = opening(samples), list[Json]()

        def passes(decision: str, protocol: Protocol) -> bool:
            smoke = smoke_test(job, protocol, samples)
            attempts.append({"decision": decision, "protocol": protocol.name, **smoke._asdict()})
            return smoke.passed

        def built(decision: str, reason: str, protocol: Protocol | None = None) -> Json:
            digest = protocol.digest if protocol else None
            result = Built(
                decision=decision, reason=reason, protocol=protocol, sha256=digest, attempts=attempts
            )
            return result.model_dump(mode="json")

        for step in ("proposal", "revision"):
            reply = job.ask(step, request, "planner")
            try:
                proposal = proposal_in(reply.text)
                if proposal.decision == "unsupported":
                    return built("unsupported", proposal.reason or "The planner gave no reason.")
                protocol = protocol_of(proposal, questions)
            except ScoutError as cause:
                attempts.append({"rejected": str(cause)})
                fault = f"That is refused. {cause}"
            else:
                if passes(proposal.decision, protocol):
                    return built(proposal.decision, proposal.reason, protocol)
                rates, notes = attempts[-1]["rates"], " ".join(dict.fromkeys(attempts[-1]["notes"]))
                low = [
                    f"{check} {rates[check]:.0%}" for check, least in NEEDED.items() if rates[check] < least
                ]
                fault = f"That failed its smoke test: {', '.join(low)}. {notes}"
            request = replace(
                request, messages=[*request.messages, reply, UserMessage([f"{fault} Revise it."])]
            )
        if passes("fallback", pool()["fallback"]):
            return built("fallback", "Neither of the planner's proposals passed.", pool()["fallback"])
        return built("unsupported", "Neither of the planner's proposals passed, nor did the fallback.")

    def freeze(self, out: Path) -> None:
        assert self.benchmark.frozen_file
        results = read_track_run(out, TRACK).results.items()
        if new := {task: Built.model_validate(each) for task, each in results if each["decision"] != _KEPT}:
            freeze(self.benchmark.frozen_file, new)

    def _questions(self, task: str) -> list[Question]:
        return [question for question in self.benchmark.questions if question.task == task]


def _samples(questions: Sequence[Question]) -> list[tuple[Question, Media]]:
    """Spread over the task, and only those whose pictures can be read."""
    stride, samples, fault = max(len(questions) // SAMPLES, 1), [], ""
    for first in range(stride):
        for question in questions[first::stride]:
            try:
                samples.append((question, question.load()))
            except BadImage as cause:
                fault = str(cause)
            if len(samples) == SAMPLES:
                return samples
    if not samples:
        raise ScoutError(f"No picture of the task {questions[0].task!r} can be used. {fault}")
    return samples
