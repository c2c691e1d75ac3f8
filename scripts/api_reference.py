"""Writes `docs/api.md` from the docstrings of the public names: `python -m scripts.api_reference`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

PUBLIC = {
    "scout_gym": (
        "load_scene list_scenes Scene Scene.targets Scene.digest Episode Episode.start_image Episode.call "
        "Episode.score Conditions ToolCall ToolResult ToolResult.refused Tools Tools.call Tools.turn Truth "
        "Truth.scene Truth.centres Truth.labels BatchRenderer BatchRenderer.render "
        "ScoutError SceneError SceneWarning __version__"
    ),
    "scout_gym.envs.scout": (
        "SpatialScoutEnv SpatialScoutEnv.reset SpatialScoutEnv.encode SpatialScoutEnv.action_masks "
        "SpatialScoutEnv.render SpatialScoutEnv.episode"
    ),
    "scout_gym.envs.ring.env": "RingExploreEnv RingExploreEnv.reset RingExploreEnv.render",
    "scout_gym.envs.ring.vector": "BatchedVectorEnv BatchedVectorEnv.reset BatchedVectorEnv.scenes",
    "scout_gym.wrappers": "VLMWrapper",
    "scout_gym.sb3": "make_vec_env",
    "scout_gym.explorers": (
        "ExploreWrapper VIEWS load_explorer ExplorerAgent ExplorerAgent.policy ExplorerPolicy "
        "RecurrentExplorerPolicy PointingPolicy"
    ),
    "scout_gym.mapping": (
        "Detection Detector Detector.__call__ MaskDetector Mapper Mapper.add Mapper.estimates Estimates "
        "Estimates.doubts Submitter Submitter.call triangulation_calls"
    ),
    "scout_gym.agents.sweep": "sweep",
    "scout_gym.agents.zero_shot.agent": "ZeroShotAgent",
    "scout_gym.agents.vision.agent": "VisionAgent",
    "scout_gym.agents.owlvit": "OwlViTAgent",
    "scout_gym.scenes.homes": "generate_layout build_home load_rules RULES_FOLDER",
    "scout_gym.tracks.draw": "DrawingDetector",
    "scout_gym.tracks.guard.env": "GuardEnv GuardEnv.reset GuardEnv.render",
    "scout_gym.integrations.trl": (
        "ScoutEnvironment ScoutEnvironment.reset ScoutEnvironment.get_reward curriculum read_chats"
    ),
    "scout_gym.integrations.inspect_task": "spatial_scout",
}
"""By module, in the order of the page."""

CONSTANTS = {
    "__version__": "The package's version, as a string.",
    "VIEWS": "The flight, turn and pitch of each of the 504 discrete actions of `SpatialScoutExplore-v0`.",
    "RULES_FOLDER": "The folder of the shipped rules. Copy it to make rules of your own.",
}
"""A constant has no docstring at run time."""

_INTRODUCTION = """\
# API reference

These are the public Python names. Anything that neither this page nor another names is private, with or
without an underscore. The [architecture page](architecture.md#what-stays-compatible) says what stays
compatible between releases.

Make the environments with `gymnasium.make`. `SpatialScout-v0` is a [`SpatialScoutEnv`](#spatialscoutenv),
`SpatialScoutExplore-v0` is an [`ExploreWrapper`](#explorewrapper) round one, and `SpatialScoutGuard-v0` is a
[`GuardEnv`](#guardenv). `SpatialScoutExplore-v1` is a [`RingExploreEnv`](#ringexploreenv), and
`gymnasium.make_vec` gives a [`BatchedVectorEnv`](#batchedvectorenv) for it.
In the signatures, `Array` is a NumPy array, `Image` is one of uint8 RGB, `Json` and
`Info` are dicts, and `Resolution` is a side or `(width, height)`.

`python -m scripts.api_reference` writes this page from the docstrings."""
_WIDTH = 110


def definition(value: Any) -> Any:
    """The syntax tree of a class, function or property, in which annotations read as they were written."""
    value = getattr(value, "fget", None) or getattr(value, "func", None) or inspect.unwrap(value)
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def parameters(value: Any) -> list[str]:
    """Each as it is written, but with the value of a default that is a named number or string."""
    node = definition(value)
    if isinstance(node, ast.ClassDef):
        written = [part for part in node.body if getattr(part, "name", "") == "__init__"]
        nodes = ast.walk(written[0].args) if written else node.body
        if not written and not (hasattr(value, "_fields") or hasattr(value, "__dataclass_fields__")):
            return []
    else:
        nodes = ast.walk(node.args)
    types = {
        part.arg if isinstance(part, ast.arg) else part.target.id: ast.unparse(part.annotation)
        for part in nodes
        if getattr(part, "annotation", None)
    }
    found = []
    for name, parameter in inspect.signature(value).parameters.items():
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        if parameter.kind is parameter.KEYWORD_ONLY and not any(each.startswith("*") for each in found):
            found.append("*")
        if name != "self":
            found.append(f"{stars}{name.lstrip('_')}: {types[name]}{_default(parameter)}")
        if name.startswith("_"):  # A dataclass's private field, which is passed by position.
            found.append("/")
    return found


def _default(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return ""
    plain = isinstance(parameter.default, int | float | str | tuple | None)
    return " = " + (repr(parameter.default).replace("'", '"') if plain else "...")


def _signature(name: str, value: Any) -> str:
    node = definition(value)
    result = ast.unparse(node.returns) if getattr(node, "returns", None) else ""
    if not callable(value):
        return f"{name}: {result}"
    if inspect.isclass(value) and issubclass(value, BaseException):
        return f"class {name}({value.__base__.__name__})"
    listed, start = parameters(value), f"{'class ' * inspect.isclass(value)}{name}("
    end = f") -> {result}" if result else ")"
    line = start + ", ".join(listed) + end
    return line if len(line) <= _WIDTH else "\n".join([start, *(f"    {each}," for each in listed), end])


def _prose(node: Any) -> str:
    """The docstring and those of the fields, with `Args:` and the like as lists."""
    text = re.sub(r"\n {8}", " ", ast.get_docstring(node) or "")
    text = re.sub(r"^(Args|Attributes|Raises):$", r"\1:\n", text, flags=re.MULTILINE)
    text = re.sub(
        r"^    (\w[\w, ]*): ", lambda m: f"- `{m[1].replace(', ', '`, `')}`: ", text, flags=re.MULTILINE
    )
    fields = [
        f"- `{field.target.id}`: {note.value.value}"
        for field, note in pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr)
    ]
    return "\n\n".join([text, "Attributes:", "\n".join(fields)]) if fields else text


def entries() -> Iterator[tuple[str, str, Any]]:
    """Each module, dotted name and value. A constant's value is None."""
    for module, names in PUBLIC.items():
        for name in names.split():
            owner, _, member = name.partition(".")
            value = getattr(import_module(module), owner)
            yield module, name, None if name in CONSTANTS else getattr(value, member) if member else value


def page() -> str:
    blocks = [_INTRODUCTION, "\n".join(f"- [`{m}`](#{m.replace('.', '')})" for m in PUBLIC)]
    for module, name, value in entries():
        if (heading := f"## `{module}`") not in blocks:
            blocks.append(heading)
        blocks.append(f"{'####' if '.' in name else '###'} `{name}`")
        if value is None:
            blocks.append(CONSTANTS[name])
        else:
            blocks += [f"```python\n{_signature(name, value)}\n```", _prose(definition(value))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
