"""Options that several commands share, and the groups in which a long list of them comes."""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from scout_gym.errors import ScoutError
from scout_gym.world.camera import Pose


def finite(value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise typer.BadParameter("It must be a number from 0.")
    return value


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Data = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help="The published data set, for paper80. [default: $SCOUT_DATA, or the download]"
    ),
]
NamedConditions = Annotated[
    str, typer.Option(metavar="NAME", help="robot: collisions, a height limit, budgets, drift and no radius.")
]
Distractors = Annotated[bool, typer.Option("--distractors", help="Also draw objects that are not targets.")]
Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first N scenes.")]
TargetCount = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Keep only the N targets nearest the start.")
]
CameraStart = Annotated[
    str | None, typer.Option(metavar="X,Y,Z,YAW,PITCH", help="Start here (world metres and degrees).")
]
Scale = Annotated[
    float | None,
    typer.Option(metavar="METRES", help="One unit of a scene file, such as 0.01 for centimetres."),
]
Up = Annotated[
    str | None, typer.Option(metavar="AXIS", help="The axis of a scene file that points up. [default: y]")
]
WithReport = Annotated[bool, typer.Option(help="End by writing report.html in the run folder.")]

TimeLimit = Annotated[
    float | None,
    typer.Option(
        metavar="S",
        callback=finite,
        help="Fail a task or an item after S seconds; 0 for never. [default: 3600]",
    ),
]

DEFAULT_SUITE = "scout80"


class GroupedHelp(TyperCommand):
    """Prints each group of options under its own heading."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings, sections = getattr(self.callback, "headings", {}), {}  # type: ignore[var-annotated]
        for parameter in self.get_params(ctx):
            heading = headings.get(parameter.name, f"{parameter.param_type_name.title()}s")
            if record := parameter.get_help_record(ctx):
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter that is a dataclass stands for an option for each field. Its `heading` is for --help."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    options = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    def flat(**given: Any) -> None:
        made = {name: group(*(given.pop(f.name) for f in fields(group))) for name, group in groups.items()}
        command(**given, **made)

    flat.__name__, flat.__doc__ = command.__name__, command.__doc__
    flat.__annotations__ = {each.name: each.annotation for each in options}
    vars(flat)["__signature__"] = inspect.Signature(options)
    vars(flat)["headings"] = {f.name: group.heading for group in groups.values() for f in fields(group)}
    return flat


def option(metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **more)


def given_options(context: typer.Context) -> set[str]:
    """The parameters that the command line names, as against those left at their defaults."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}


def start_pose(text: str | None) -> Pose | None:
    if text is None:
        return None
    try:
        numbers = [float(part) for part in text.strip("()[] ").replace(",", " ").split()]
    except ValueError:
        raise ScoutError(
            f"--camera-start takes five numbers, such as 0,0,1.45,90,-12; not {text!r}."
        ) from None
    return Pose.parse(numbers)
