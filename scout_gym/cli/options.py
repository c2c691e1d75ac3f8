"""Options that several commands share."""

from typing import Annotated, Any

import typer

from scout_gym.errors import ScoutError
from scout_gym.world.camera import Pose

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Data = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The published data set, for paper80. [default: $SCOUT_DATA]"),
]
Distractors = Annotated[bool, typer.Option("--distractors", help="Also draw objects that are not targets.")]
Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first N scenes.")]
TargetCount = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Keep only the N targets nearest the start.")
]
CameraStart = Annotated[
    str | None, typer.Option(metavar="X,Y,Z,YAW,PITCH", help="Start here (world metres and degrees).")
]


def option(metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **more)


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
