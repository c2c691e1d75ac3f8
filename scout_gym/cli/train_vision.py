"""`scout train-vision`."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.output import INCOMPLETE, say
from scout_gym.errors import ScoutError


def train_vision(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the weights go.")] = Path("vision.npz"),
    minutes: Annotated[float, typer.Option(metavar="N", help="How long to train, by the clock.")] = 20,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31, help="For homes and first weights.")
    ] = 0,
) -> None:
    """Train the vision agent's detector from nothing, on train homes. It saves every minute."""
    if not find_spec("torch"):
        raise ScoutError("scout train-vision needs the train extra: pip install 'scout-gym[train]'")
    if not 0 < minutes < math.inf:
        raise ScoutError(f"--minutes must be above 0, not {minutes:g}.")
    if (out := out.expanduser()).exists():
        raise ScoutError(f"{out} exists. Give another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    from scout_gym.agents.vision.training.loop import train

    try:
        train(out, minutes, seed, say)
    except KeyboardInterrupt:
        say("The training was interrupted." + f" The last weights saved are in {out}" * out.exists())
        raise typer.Exit(INCOMPLETE) from None
    say(f"The weights are in {out}. To use them, set `weights` in a subclass of VisionAgent.")
