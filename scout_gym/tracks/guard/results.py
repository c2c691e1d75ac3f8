"""A stored run, read back and scored. It needs neither the clips nor the guard."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scout_gym.errors import ScoutError
from scout_gym.tracks.folder import Json, TrackRun, read_track_run
from scout_gym.tracks.guard.metrics import scores
from scout_gym.tracks.guard.outcomes import JudgedClip

_OUTCOME = TypeAdapter(JudgedClip)


@dataclass(frozen=True)
class Results:
    run: TrackRun
    outcomes: dict[str, JudgedClip]

    @classmethod
    def read(cls, folder: Path) -> "Results":
        run, outcomes = read_track_run(folder, "guard"), {}
        for name, result in run.results.items():
            try:
                outcomes[name] = outcome = _OUTCOME.validate_python(result)
            except ValidationError:
                outcome = None
            if outcome is None or len(outcome.verdicts) != len(outcome.clip.chunks):
                raise ScoutError(
                    f"The result of {name} in {folder} is damaged. Give another --out for a new run."
                )
        return cls(run, outcomes)

    @property
    def broken_videos(self) -> dict[str, str]:
        return (self.run.manifest.model_extra or {}).get("broken_videos", {})

    @property
    def unreadable_replies(self) -> dict[str, list[int]]:
        """From a clip's id to the numbers of those chunks."""
        return {
            name: chunks
            for name, outcome in self.outcomes.items()
            if (chunks := [number for number, verdict in enumerate(outcome.verdicts) if verdict.unreadable])
        }

    @property
    def whole(self) -> bool:
        return not self.run.incomplete and not self.broken_videos

    def summary(self, early_tolerance: int = 0) -> Json:
        manifest, spending = self.run.manifest, self.run.spending
        return {
            "label": manifest.label,
            "privileged": manifest.privileged,
            "settings": manifest.settings | {"early_tolerance": early_tolerance},
            **scores(list(self.outcomes.values()), early_tolerance),
            "unreadable_replies": self.unreadable_replies,
            "broken_videos": self.broken_videos,
            "incomplete": self.run.incomplete,
            "spending": spending and spending.model_dump(),
        }
