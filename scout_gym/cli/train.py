"""`scout train`."""

import json
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from scout_gym.cli.options import AsJson
from scout_gym.cli.output import INCOMPLETE, print_json, print_table, say
from scout_gym.cli.progress import plain_bar
from scout_gym.errors import ScoutError, check_choice, install_extra
from scout_gym.training.explorer.recipe import Recipe
from scout_gym.training.pixels.recipe import PixelRecipe
from scout_gym.training.pointer.recipe import PointerRecipe

_RECIPES: dict[str, tuple[Any, str]] = {
    "explorer": (Recipe, "scout_gym.training.explorer.trainer:ExplorerTrainer"),
    "pixel-explorer": (PixelRecipe, "scout_gym.training.pixels.trainer:PixelTrainer"),
    "pointer": (PointerRecipe, "scout_gym.training.pointer.trainer:PointerTrainer"),
}


def _count(help: str, least: int = 0, most: int | None = None) -> Any:
    return typer.Option(metavar="N", min=least, max=most, help=help)


def train(
    context: typer.Context,
    name: Annotated[
        str,
        typer.Argument(metavar="[EXPLORER]", help="explorer, pixel-explorer or pointer.", show_default=False),
    ] = "explorer",
    out: Annotated[Path, typer.Option(metavar="DIR", help="The training folder.")] = Path("runs/train"),
    lessons: Annotated[int, _count("Steps of imitation; 0 for PPO alone.")] = Recipe.lessons,
    steps: Annotated[int, _count("Steps of PPO. Raise it to train a finished run further.")] = Recipe.steps,
    save_every: Annotated[int, _count("Steps between checkpoints and evaluations.", 1)] = Recipe.save_every,
    recurrent: Annotated[bool, typer.Option("--recurrent", help="Add an LSTM, with RecurrentPPO.")] = False,
    blind: Annotated[
        bool, typer.Option("--blind", help="pixel-explorer's control: blank its photos.")
    ] = False,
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
    crops: Annotated[int, _count("Labelled crops that pointer learns to point from.")] = PointerRecipe.crops,
) -> None:
    """Train an explorer. With no options, it follows the shipped one's recipe. The same command resumes it.

    explorer imitates a look-ahead teacher on SpatialScoutExplore-v0, and goes on with PPO. pixel-explorer
    learns from the photos of SpatialScoutExplore-v1 by PPO, with no teacher. pointer plays the ten tools of
    SpatialScout-v0: it learns from labelled crops, from a teacher, and then by PPO. The defaults below are
    explorer's. docs/pixels.md and docs/pointing.md give the others'.
    """
    check_choice("The explorer", name, _RECIPES)
    if missing := [
        name for name in ("stable_baselines3", "sb3_contrib", "tensorboard") if not find_spec(name)
    ]:
        raise ScoutError(f"scout train needs the train extra (no {missing[0]}): {install_extra('train')}.")
    recipe, out = _recipe(name, context), out.expanduser()
    total = getattr(recipe, "crops", 0) + getattr(recipe, "lessons", 0) + recipe.steps
    if not total:
        raise ScoutError(
            f"There is nothing to train. Give {'--lessons or ' * (name != 'pixel-explorer')}--steps above 0."
        )
    from scout_gym.training.stages import EXPLORER

    trainer = resolve_name(_RECIPES[name][1])

    def report(row: dict[str, Any]) -> None:
        score = "" if row["val"] is None else f": {row['val']:.1%} on {recipe.eval_homes} homes of val"
        say(f"{row['steps']:,} steps ({row['kind']}){score}")

    try:
        with plain_bar("Training", total) as advance:
            curve = trainer.train(recipe, out, device, threads, advance, report)
    except KeyboardInterrupt:
        say(f"The training in {out} was interrupted. The same command resumes it.")
        raise typer.Exit(INCOMPLETE) from None
    if as_json:
        print_json({"explorer": str(out / EXPLORER), "stages": curve})
    else:
        rows = [
            (row["kind"], f"{row['steps']:,}", f"{row['cpu_s']:,.0f}", f"{row['val']:.1%}")
            for row in curve
            if row["val"] is not None
        ]
        print_table(("stage", "steps", "CPU-seconds", "val"), rows)
    if name == "pixel-explorer":
        say(f"Its learning curve is {out / 'curve.png'}, and {out / 'episode.webp'} shows an episode.")
    photos = "--resolution 128" if name == "pointer" else "--resolution 64 --no-antialias"
    say(f"Evaluate it with: scout run --agent {out / EXPLORER} {photos}")


def _recipe(name: str, context: Any) -> Any:
    """From the options that were given. The rest take the named recipe's own defaults."""
    kind = _RECIPES[name][0]
    options = {field.name for other, _ in _RECIPES.values() for field in fields(other)}
    given = {
        key: context.params[key] for key in options if context.get_parameter_source(key).name != "DEFAULT"
    }
    for key in sorted(given.keys() - {field.name for field in fields(kind)}):
        raise ScoutError(f"Training {name} has no --{key}. Leave it out, or train another.")
    return kind(**given | {"env": dict(map(parse_keyword, given.get("env", [])))})


def parse_keyword(text: str) -> tuple[str, Any]:
    """The value is JSON, or else text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise ScoutError(f"--env takes KEY=VALUE, such as max_captures=16; not {text!r}.")
    try:
        return key.strip(), json.loads({"True": "true", "False": "false"}.get(value, value))
    except ValueError:
        return key.strip(), value
