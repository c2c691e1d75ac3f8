"""`scout demonstrate`."""

from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.options import AsJson
from scout_gym.cli.output import print_json
from scout_gym.cli.progress import plain_bar
from scout_gym.cli.train import parse_keyword
from scout_gym.errors import ScoutError


def demonstrate(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file.")] = Path("demonstrations.npz"),
    episodes: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="Each takes up to 10 MB of memory.")
    ] = 100,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A keyword of the env, such as target_count=5; repeatable."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Of the first episode; the rest count up.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Record a privileged teacher playing SpatialScout-v0 in pointing mode, as arrays for imitation."""
    from scout_gym.training.pointer import demonstrations

    out = out.expanduser()
    if out.exists():
        raise ScoutError(f"{out} already exists. Give another --out.")
    scout = demonstrations.pointing_env(**dict(map(parse_keyword, env or [])))
    out.parent.mkdir(parents=True, exist_ok=True)
    with plain_bar("Demonstrating", episodes) as advance:
        arrays = demonstrations.record(scout, episodes, seed, lambda: advance(1))
    demonstrations.save(out, arrays)
    steps, score = len(arrays["action"]), float(arrays["scores"].mean())
    if as_json:
        print_json({"file": str(out), "episodes": episodes, "steps": steps, "all_mean_iou": score})
    else:
        typer.echo(f"Wrote {out}: {steps:,} steps, in which the teacher scored {score:.1%}.")
