"""Checking a scene file's JSON against a model of it, with errors that name the file and the field."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scout_gym.errors import SceneError

# Bounded, so that no chain of products reaches infinity unnoticed in the middle of a calculation.
Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e12, le=1e12)]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]


class Record(BaseModel):
    """Part of a JSON file. Keys that it does not declare are ignored."""

    model_config = ConfigDict(defer_build=True, frozen=True)  # Frozen, so that defaults are not copied.


R = TypeVar("R", bound=Record)


def validated(
    model: type[R],
    value: Any,
    path: Path,
    where: str = "",
    way_out: str = "Correct it, or download or export the file again.",
) -> R:
    """`value` as a `model`. `where` is its place in the file at `path`."""
    try:
        return model.model_validate(value)
    except ValidationError as failure:
        first = failure.errors(include_url=False)[0]
        field = where + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        if first["type"] == "missing":
            fault = "is missing"
        elif first["type"] == "extra_forbidden":
            fault = "is an unknown key"
        else:
            wanted = "Input should be a JSON object" if first["type"] == "model_type" else first["msg"]
            fault = f"is {first['input']!r:.60} ({wanted[0].lower()}{wanted[1:]})"
        raise SceneError(f"{path}: {field.lstrip('.') or 'the top level'} {fault}. {way_out}") from None
