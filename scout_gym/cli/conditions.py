"""The options of `scout run` for the harder conditions."""

from typing import Annotated

import typer

Collisions = Annotated[
    bool | None,
    typer.Option(help="Stop each move short of what it would hit. [default: only for the explorers]"),
]
PoseNoiseM = Annotated[
    float, typer.Option(metavar="M", help="The standard deviation of each reported coordinate.")
]
PoseNoiseDeg = Annotated[
    float, typer.Option(metavar="DEG", help="The standard deviation of the reported yaw and pitch.")
]
WithholdRadius = Annotated[
    bool, typer.Option("--withhold-radius", help="Report a loose bound in place of the target radius.")
]
