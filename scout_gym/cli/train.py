"""`scout train`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scout_gym.cli.options import AsJson
from scout_gym.cli.output import INCOMPLETE, print_json, print_table, say
from scout_gym.errors import ScoutError, install_extra
from scout_gym.training.explorer.recipe import Recipe


def _count(help: str, least: int = 0, most: int | None = None) -> Any:
    return typer.Option(metavar="N", min=least, max=most, help=help)


def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The training folder.")] = Path("runs/train"),
    lessons: Annotated[int, _count("Steps of imitation; 0 for PPO alone.")] = Recipe.lessons,
    steps: Annotated[int, _count("Steps of PPO. Raise it to train a finished run further.")] = Recipe.steps,
    save_every: Annotated[int, _count("Steps between checkpoints and evaluations.", 1)] = Recipe.save_every,
    recurrent: Annotated[bool, typer.Option("--recurrent", help="Add an LSTM, with RecurrentPPO.")] = False,
    envs: Annotated[int, _count("Envs in PPO's vector env.", 1, 1024)] = Recipe.envs,
    learning_rate: Annotated[float, typer.Option(metavar="RATE", help="PPO's.")] = Recipe.learning_rate,
    eval_homes: Annotated[int, _count("Homes of val in each evaluation.", 1, 200)] = Recipe.eval_homes,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A keyword of the env, such as max_captures=16; repeatable."),
    ] = None,
    seed: Annotated[int, _count("Each stage's seed is made from this.", 0, 2**31)] = 0,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="PyTorch's; auto takes a GPU if it can.")
    ] = "auto",
    threads: Annotated[int | None, _count("For PyTorch and the envs. [default: the cores]", 1, 1024)] = None,
    as_json: AsJson = False,
) -> None:
    """Train an explorer: imitation of a look-ahead teacher, then PPO. The same command resumes it.

    With no options, it follows the recipe of the shipped explorer.
    """
    if missing := [
        name for name in ("stable_baselines3", "sb3_contrib", "tensorboard") if not find_spec(name)
    ]:
        raise ScoutError(f"scout train needs the train extra (no {missing[0]}): {install_extra('train')}.")
    if not lessons and not steps:
        raise ScoutError("There is nothing to train. Give --lessons or --steps above 0.")
    keywords, out = dict(map(_keyword, env or [])), out.expanduser()
    recipe = Recipe(seed, lessons, steps, save_every, recurrent, envs, learning_rate, eval_homes, keywords)
    from scout_gym.training.explorer import trainer

    def report(row: dict[str, Any]) -> None:
        say(f"{row['steps']:,} steps ({row['kind']}): {row['val']:.1%} on {eval_homes} homes of val")

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Training", total=lessons + steps)
            curve = trainer.train(recipe, out, device, threads, lambda done: bar.advance(task, done), report)
    except KeyboardInterrupt:
        say(f"The training in {out} was interrupted. The same command resumes it.")
        raise typer.Exit(INCOMPLETE) from None
    if as_json:
        print_json({"explorer": str(out / trainer.EXPLORER), "stages": curve})
    else:
        rows = [
            (row["kind"], f"{row['steps']:,}", f"{row['cpu_s']:,.0f}", f"{row['val']:.1%}") for row in curve
        ]
        print_table(("stage", "steps", "CPU-seconds", "val"), rows)
    say(f"Evaluate it with: scout run --agent {out / trainer.EXPLORER}")


def _keyword(text: str) -> tuple[str, Any]:
    """The value is JSON, or else text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise ScoutError(f"--env takes KEY=VALUE, such as max_captures=16; not {text!r}.")
    try:
        return key.strip(), json.loads({"True": "true", "False": "false"}.get(value, value))
    except ValueError:
        return key.strip(), value
