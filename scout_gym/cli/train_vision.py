"""`scout train-vision`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.output import INCOMPLETE, say
from scout_gym.errors import ScoutError, install_extra

SHIPPED_STEPS = 4000


def train_vision(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the weights go.")] = Path("vision.npz"),
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Batches of 24 crops.")] = SHIPPED_STEPS,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31, help="For homes and first weights.")
    ] = 0,
) -> None:
    """Train the vision agent's detector from nothing, on train homes. The same command resumes it.

    With no options, it follows the recipe of the shipped weights.
    """
    if not find_spec("torch"):
        raise ScoutError(f"scout train-vision needs the train extra: {install_extra('train')}.")
    if (out := out.expanduser()).exists():
        raise ScoutError(f"{out} exists. Give another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    from scout_gym.training.vision.trainer import train

    def report(done: int, losses: dict[str, float]) -> None:
        means = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
        say(f"Step {done:,} of {steps:,}. Losses: {means}")

    try:
        train(out, steps, seed, report)
    except KeyboardInterrupt:
        say("The training was interrupted. The same command resumes it.")
        raise typer.Exit(INCOMPLETE) from None
    say(f"The weights are in {out}. To use them, set `weights` in a subclass of VisionAgent.")
