"""From `--agent`'s value to an agent class."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from scout_gym.errors import ScoutError, did_you_mean, install_extra

BASELINES = {
    "random": "scout_gym.agents.trivial:RandomAgent",
    "blind": "scout_gym.agents.blind:BlindAgent",
    "zero-shot": "scout_gym.agents.zero_shot.agent:ZeroShotAgent",
    "vision": "scout_gym.agents.vision.agent:VisionAgent",
    "owlvit": "scout_gym.agents.owlvit:OwlViTAgent",
    "sweep": "scout_gym.agents.sweep:SweepAgent",
    "oracle": "scout_gym.agents.trivial:OracleAgent",
    "random-walk": "scout_gym.agents.explorers.agents:RandomWalkAgent",
    "scripted-explorer": "scout_gym.agents.explorers.agents:ScriptedAgent",
    "explorer": "scout_gym.agents.explorers.agents:TrainedAgent",
    "pixel-explorer": "scout_gym.agents.explorers.agents:PixelAgent",
    "pixel-explorer-vision": "scout_gym.agents.explorers.agents:PixelVisionAgent",
    "pixel-explorer-blind": "scout_gym.agents.explorers.agents:BlindTrainedAgent",
    "pixel-explorer-blanked": "scout_gym.agents.explorers.agents:BlankedAgent",
    "ring-random": "scout_gym.agents.explorers.agents:RingRandomAgent",
    "ring-walker": "scout_gym.agents.explorers.agents:RingWalkerAgent",
    "pointer": "scout_gym.agents.pointer.player:PointerAgent",
}
DEFAULT_AGENT = "vision"


def agent_class(name: str) -> type[Any]:
    """A baseline by its name, or `module:Class`, where the module may also be a path to a `.py` file.

    The path of an `.npz` file is a trained explorer, and that of a `.zip` a stable-baselines3 model.
    """
    if is_saved_model(name):
        from scout_gym.agents.saved_model import saved_model_agent

        return saved_model_agent(name)
    if name.lower().endswith(".npz"):
        from scout_gym.agents.explorers.agents import trained_agent

        return trained_agent(Path(name).expanduser())
    if name in ("owlvit", "zero-shot") and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise ScoutError(f"The {name} agent needs the hf extra: {install_extra('hf')}")
    module_name, _, class_name = BASELINES.get(name, name).rpartition(":")
    if not module_name or not class_name:
        raise ScoutError(
            f"There is no agent {name!r}.{did_you_mean(name, BASELINES)} "
            f"Choose from {', '.join(BASELINES)}, or give your own as module:Class, file.py:Class, "
            "a trained explorer.npz or a stable-baselines3 model.zip."
        )
    found = find_class(module_name, class_name)
    _check_signatures(name, found)
    return found


def is_saved_model(name: str | None) -> bool:
    return bool(name and name.lower().endswith(".zip"))


def fetch_networks(name: str, chosen: dict[str, str]) -> None:
    """Download what an agent needs, so that a failure is told once, and not by every task."""
    if fetch := getattr(agent_class(name), "_fetch_networks", None):
        fetch(**chosen)


def users_class(name: str, noun: str, ours: Iterable[str], method: str, *arguments: str) -> type[Any]:
    """`module:Class`, for a track whose own are called `ours`. A privileged one also takes `truth`."""
    module_name, _, class_name = name.rpartition(":")
    if not module_name or not class_name:
        raise ScoutError(
            f"There is no {noun} {name!r}.{did_you_mean(name, ours)} "
            f"Choose from {', '.join(ours)}, or give your own as module:Class."
        )
    found = find_class(module_name, class_name)
    wanted = ("self", *arguments, *["truth"] * is_privileged(found))
    try:
        inspect.signature(found).bind()
        inspect.signature(getattr(found, method)).bind(*wanted)
    except (AttributeError, TypeError):
        raise ScoutError(
            f"The {noun} {name} must be a class that is made with no arguments, "
            f"and has a method {method}({', '.join(wanted)})."
        ) from None
    return found


def find_class(module_name: str, class_name: str) -> type[Any]:
    module = _import(module_name)
    found = getattr(module, class_name, None)
    if not inspect.isclass(found):
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise ScoutError(f"{module_name} has no class {class_name!r}.{did_you_mean(class_name, classes)}")
    return found


def is_privileged(agent: type[Any]) -> bool:
    return bool(getattr(agent, "privileged", False))


def source_digest(agent: type[Any]) -> str:
    """A hash of the file that defines an agent, by which a run notices that it has been edited."""
    file = getattr(agent, "weights_file", None) or getattr(
        sys.modules.get(agent.__module__), "__file__", None
    )
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file and Path(file).is_file() else ""


def _import(name: str) -> ModuleType:
    is_file = name.endswith(".py")
    if is_file and not Path(name).is_file():
        raise ScoutError(f"The agent's file {name} does not exist.")
    # The `scout` script, unlike `python`, does not search the current folder.
    folder = str(Path(name).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path and not name.startswith("scout_gym."):
        sys.path.insert(0, folder)
    try:
        return _import_file(Path(name).resolve()) if is_file else importlib.import_module(name)
    except ScoutError:
        raise
    except (Exception, SystemExit) as cause:
        raise ScoutError(
            f"The agent's module {name!r} could not be imported from {folder}: "
            f"{type(cause).__name__}: {cause}"
        ) from None


def _import_file(path: Path) -> ModuleType:
    """Under a name of its own, since a file called `random.py` must not be taken for the standard one."""
    name = f"scout_agent_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _check_signatures(name: str, agent: type[Any]) -> None:
    extra = {"truth": None} if is_privileged(agent) else {}
    wanted = f"run(self, tools, seed{', truth' if extra else ''})"
    try:
        inspect.signature(agent).bind()
    except TypeError:
        raise ScoutError(f"The agent {name} must be a class that can be made with no arguments.") from None
    try:
        inspect.signature(agent.run).bind(None, None, None, **extra)
    except (AttributeError, TypeError):
        hint = "" if extra else " To be passed truth as well, set privileged = True."
        raise ScoutError(f"The agent {name} needs a method {wanted}.{hint}") from None
