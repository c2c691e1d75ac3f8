"""Describes the public surface as plain data, so that today's can be compared with a release's."""

import configparser
import dataclasses
import inspect
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import gymnasium
import numpy as np
import typer.main

import scout_gym
from scout_gym.cli import app

# Each public name, with the public members of those that are classes.
NAMES = {
    "": {
        "Conditions": "collisions pose_noise_m pose_noise_deg withhold_radius",
        "Episode": "start_image call score",
        "Scene": "name camera_start targets instances layout digest warnings",
        "SceneError": "",
        "SceneWarning": "",
        "ScoutError": "",
        "ToolCall": "name arguments",
        "ToolResult": "data image refused",
        "__version__": "",
        "list_scenes": "",
        "load_scene": "",
        "wrappers": "",
    },
    ".wrappers": {"VLMWrapper": "reset step"},
    ".sb3": {"make_vec_env": ""},
    ".explorers": {
        "ExploreWrapper": "reset step render",
        "ExplorerAgent": "policy run privileged",
        "ExplorerPolicy": "",
        "RecurrentExplorerPolicy": "",
        "VIEWS": "",
        "load_explorer": "",
    },
    ".mapping": {
        "Detection": "category box outline confidence",
        "Detector": "__call__",
        "Estimates": "views centres_m sizes_m face_sigmas_m axes doubts",
        "Mapper": "add estimates",
        "MaskDetector": "__call__",
        "Submitter": "call",
        "triangulation_calls": "",
    },
    ".agents.sweep": {"sweep": ""},
    ".agents.vision.agent": {"VisionAgent": "run weights captures"},
    ".agents.owlvit": {"OwlViTAgent": "run model captures"},
    ".task.access": {"Tools": "start_image start_pose call turn", "Truth": "centres scene labels"},
    ".task.calls": {"ToolResult": ""},
    ".scenes.homes": {"RULES_FOLDER": "", "build_home": "", "generate_layout": "", "load_rules": ""},
    ".tracks.draw": {"DrawingDetector": "__call__"},
    ".integrations.trl": {
        "ScoutEnvironment": "reset get_reward",
        "curriculum": "",
        "read_chats": "",
    },
    ".integrations.inspect_task": {"spatial_scout": ""},
    ".cli": {"main": ""},
    # A saved `EnvSpec` holds these paths.
    ".envs.scout": {"SpatialScoutEnv": "reset step render encode action_masks episode"},
    ".envs.vector": {"make_scout_vector_env": ""},
    ".envs.explore.wrapper": {"make_explore_env": "", "make_explore_vector_env": ""},
    ".tracks.guard.env": {"GuardEnv": "reset step render"},
    # Stable-Baselines3 writes these paths into each model that it saves.
    ".agents.explorers.training.model": {"ExplorerPolicy": "", "RecurrentExplorerPolicy": ""},
}

# Where the names that users type or read are listed. The tables are private: if one moves, follow it here.
TABLES = {
    "agents": "agents.registry:BASELINES",
    "causes": "runs.diagnosis.causes:CAUSES",
    "coordinates": "task.dialogue:CONVENTIONS",
    "detectors": "mapping.factories:DETECTORS",
    "draw drawers": "tracks.draw.drawers:DRAWERS",
    "draw metrics": "tracks.draw.metrics:METRICS",
    "draw metric aliases": "tracks.draw.metrics:ALIASES",
    "draw outcomes": "tracks.draw.results:OUTCOMES",
    "draw protocols": "tracks.draw.protocols:pool",
    "draw tasks": "tracks.draw.questions.tasks:TASKS",
    "endings": "task.turns:Ending",
    "guard agents": "tracks.guard.guards:GUARDS",
    "guard families": "tracks.guard.families:families",
    "guard figures": "tracks.guard.metrics:FIGURES",
    "guard rungs": "tracks.guard.families:KINDS",
    "providers": "providers.endpoint:PROVIDERS",
    "statuses": "runs.task_folder:Status",
    "suites": "scenes.suites:SUITES",
    "tool modes": "task.prompt:TOOL_MODES",
}

ENVS = {
    "scout": ("SpatialScout-v0", {}),
    "scout, dict actions": ("SpatialScout-v0", {"action_mode": "dict"}),
    "explore": ("SpatialScoutExplore-v0", {}),
    "explore, continuous": ("SpatialScoutExplore-v0", {"action_mode": "continuous", "forecasts": False}),
    "guard": ("SpatialScoutGuard-v0", {}),
}


def literal(value):
    """A default as text, in which 600.0 is 600. One that is an object or a path only has to exist."""
    plain = value is None or isinstance(value, bool | int | float | str) or value in ((), [])
    return repr(value).removesuffix(".0") if plain else "..."


def signature(function):
    """Each parameter's name, kind, and default if it has one."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else literal(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def member(owner, name):
    if dataclasses.is_dataclass(owner) and name in {field.name for field in dataclasses.fields(owner)}:
        return None
    value = getattr(owner, name)
    return signature(value) if inspect.isfunction(value) else None


def public_name(path, members):
    """The signatures of a name, under "", and of its members. What is not called has None."""
    value = resolve_name(path)
    called = callable(value) and not (inspect.isclass(value) and issubclass(value, BaseException))
    inherited = path.endswith(("Policy", ":Detector"))  # Their signatures are SB3's and `Protocol`'s.
    own = signature(value) if called and not inherited else None
    return {"": own} | {name: member(value, name) for name in members}


def commands(command=None, name="scout"):
    """By command, each flag and each argument's place, with its type and default."""
    command = command or typer.main.get_command(app)
    found, places = {name: {}}, iter(range(len(command.params)))
    for p in command.params:
        facts = {"required": p.required, "repeats": p.multiple or p.nargs == -1}
        facts |= {"switch": getattr(p, "is_flag", False), "default": literal(p.default)}
        spellings = [f"argument {next(places)}"] if p.param_type_name == "argument" else p.opts
        found[name] |= dict.fromkeys([*spellings, *p.secondary_opts], facts)
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found


def table(kind):
    names = resolve_name(f"scout_gym.{TABLES[kind]}")
    return sorted(get_args(names) or (names() if callable(names) else names))


def space(value):
    if isinstance(value, gymnasium.spaces.Dict):
        return [[key, space(part)] for key, part in value.items()]
    if isinstance(value, gymnasium.spaces.Box):
        bounds = [np.unique(bound).round(4).astype(str).tolist() for bound in (value.low, value.high)]
        return f"Box({value.shape}, {value.dtype}, from {bounds[0]} to {bounds[1]})"
    return " ".join(repr(value).split())


def env(label):
    env_id, keywords = ENVS[label]
    spec = gymnasium.spec(env_id)
    with gymnasium.make(env_id, **keywords) as made:
        return {
            "entry_point": spec.entry_point,
            "vector_entry_point": spec.vector_entry_point,
            "action_space": space(made.action_space),
            "observation_space": space(made.observation_space),
        }


def tools():
    """Each tool in order, with its arguments and those of them that are required."""
    wrapped = scout_gym.wrappers.VLMWrapper(gymnasium.make("SpatialScout-v0"))
    return [
        [
            tool["name"],
            sorted(tool["parameters"]["properties"]),
            sorted(tool["parameters"].get("required", ())),
        ]
        for tool in wrapped.tools
    ]


def packaging():
    config = configparser.ConfigParser()
    config.read(Path(scout_gym.__file__).parents[1] / "setup.cfg")
    points = [f"{group}: {line}" for group, lines in config["options.entry_points"].items()
              for line in lines.strip().splitlines()]  # fmt: skip
    return [*(f"extra: {name}" for name in config["options.extras_require"]), *points]


def describe():
    return {
        "names": {
            f"scout_gym{module}:{name}": public_name(f"scout_gym{module}:{name}", members.split())
            for module, names in NAMES.items()
            for name, members in names.items()
        },
        "commands": commands(),
        "tables": {kind: table(kind) for kind in TABLES},
        "envs": {label: env(label) for label in ENVS},
        "tools": tools(),
        "packaging": packaging(),
    }
