"""The settings of `scout run --agent FILE.zip`, whose defaults are those that the model was trained with."""

import json
from dataclasses import fields, replace

from scout_gym.agents.saved_model import saved_model
from scout_gym.cli.output import say
from scout_gym.errors import ScoutError
from scout_gym.runs.settings import Settings
from scout_gym.task.conditions import Conditions
from scout_gym.world.camera import Intrinsics


def as_trained(settings: Settings, given: set[str]) -> Settings:
    """`given` names the options on the command line, which win. --conditions stands for all of its kind."""
    model = saved_model(settings.agent)
    model.make_env().close()  # It checks each setting.
    trained = {
        field.name: model.note.settings[field.name]
        for field in fields(Settings)
        if field.name in model.note.settings
    }
    size = Intrinsics.of(trained.get("resolution"))
    trained["resolution"] = size.width if size.width == size.height else (size.width, size.height)
    if "resolution" in given and settings.resolution != trained["resolution"]:
        raise ScoutError(
            f"{settings.agent} takes frames of {size.width} by {size.height} px. Leave out --resolution."
        )
    if "conditions" in given:
        given = given | {field.name for field in fields(Conditions)}
    taken = {key: value for key, value in trained.items() if key not in given}
    shown = {key: value for key, value in taken.items() if value != getattr(Settings, key)}
    words = ", ".join(f"{key}={json.dumps(value)}" for key, value in shown.items())
    say(f"{settings.agent} plays {model.note.id} as it was trained{words and ', with '}{words}.")
    if model.had_normalizer:
        say("Warning: it was trained under VecNormalize. If that scaled observations, its scores are wrong.")
    return replace(settings, **taken)
