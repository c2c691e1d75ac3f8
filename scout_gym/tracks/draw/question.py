"""A question, whether it is one of ours or from a user's benchmark."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scout_gym.world.arrays import Array, Image

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
NUMBER = re.compile(r"-?(?:\d{1,20}\.?\d{0,30}|\.\d{1,30})(?:e-?\d{1,3})?")
_SYNONYMS = {"yes": "true", "no": "false", "behind": "back"} | {
    end + side: f"{end}-{side}" for end in ("front", "back") for side in ("left", "right")
}
_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_COUNTS = {word: count for count, word in enumerate(_WORDS.split())}


class Choice(NamedTuple):
    label: str
    text: str = ""

    def __str__(self) -> str:
        return self.label if self.text in ("", self.label) else f"{self.label} ({self.text})"


@dataclass(frozen=True)
class Media:
    """A question's pictures. A model that draws is shown only `sources`, and edits the first."""

    sources: Sequence[Image]
    options: Sequence[Image] = ()
    """One for each choice, where the choices are pictures."""
    target: Array | None = None
    """The true region, as a mask."""
    regions: Sequence[Array] = ()
    depth_m: Array | None = None
    """With `regions`, the masks of the objects concerned: what only a simulator knows."""


@dataclass(frozen=True)
class Question:
    """Points are `[x, y]`, in fractions of the first source's width and height from its top left."""

    id: str
    task: str
    text: str
    answer: Any
    metric: str
    digest: str
    load: Callable[[], Media] = field(repr=False)
    """Raises BadImage."""
    level: str | None = None
    choices: tuple[Choice, ...] = ()
    metric_config: Mapping[str, Any] = field(default_factory=dict)
    places: Sequence[Sequence[float]] = ()
    """A point for each choice, where the choices are places."""
    has_options: bool = False
    chance: float | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    """What the placeholders of a benchmark's own prompt stand for."""
    own: bool = False
    """One of our tasks, which keep the definitions of their metrics where ProVisE's differ."""

    @property
    def start(self) -> Sequence[float] | None:
        """Of a path. It is given to the model."""
        return self.answer[0] if self.metric in ("dfd", "path_success") else None


def canonical(value: object, choices: Sequence[Choice] = ()) -> str:
    """The label of the choice that `value` names by its label or text; else `value` in a standard form."""
    word = _standard(value)
    for names in (lambda c: [c.label], lambda c: [c.text, f"{c.label} {c.text}"]):
        for choice in choices:
            if word and word in map(_standard, names(choice)):
                return choice.label
    return word


def _standard(value: object) -> str:
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).casefold()
    # Signs and decimal points tell numbers apart. Other punctuation is only how someone wrote it.
    words = "-".join(re.findall(r"(?<!\w)-?\d+(?:\.\d+)?(?!\w)|[^\W_]+", text)) or text.strip()
    return _SYNONYMS.get(words, words)


def count_in(text: str) -> int | None:
    """The one whole number that it states, in figures or in words."""
    words = [_COUNTS[word] for word in re.findall("[a-z]+", text.lower()) if word in _COUNTS]
    counts = set(map(float, NUMBER.findall(text))) or set(map(float, words))
    return int(count) if len(counts) == 1 and (count := counts.pop()) >= 0 and count.is_integer() else None


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_stem(name: str) -> str:
    """A name that is safe as a file's, and differs for different names even where case is ignored."""
    safe = re.sub(r"[^a-z0-9_-]", "_", name.lower())[:80]
    return safe if safe == name else f"{safe}-{digest_of(name)[:8]}"
