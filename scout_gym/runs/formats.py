"""The version of the run folder's format, and reading its files with errors that name the fault."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from scout_gym._files import read_json
from scout_gym.errors import ScoutError

FORMAT_VERSION = 1

_Model = TypeVar("_Model", bound=BaseModel)


def check_version(path: Path, content: object) -> None:
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ScoutError(
            f"{path} is in format {version}, and this scout-gym reads up to {FORMAT_VERSION}. Upgrade it."
        )


def read_model(path: Path, model: type[_Model]) -> _Model:
    content = read_json(path)
    check_version(path, content)
    try:
        return model.model_validate(content)
    except ValidationError as cause:
        fault = cause.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top level"
        raise ScoutError(f"{path} is damaged at {place}: {fault['msg']}.") from None
