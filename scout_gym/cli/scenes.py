"""`scout scenes`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scout_gym.cli.options import (
    DEFAULT_SUITE,
    AsJson,
    CameraStart,
    Data,
    Distractors,
    GroupedHelp,
    Limit,
    Scale,
    TargetCount,
    Up,
    grouped,
    start_pose,
)
from scout_gym.cli.output import counted, print_json, print_table, say
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.scenes.own.objects import SceneObject
    from scout_gym.scenes.selection import Options
    from scout_gym.world.scene import Scene

_PICTURES = (".png", ".jpg", ".jpeg")

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, inspect, draw and export scenes.")

Reference = Annotated[str, typer.Argument(metavar="REF", help="SUITE/NAME, or a scene file.")]
Output = Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The file to write.")]


@app.command("list")
def list_(
    suite: Annotated[
        str, typer.Argument(help="A suite (an endless one needs --limit), or a folder of Habitat scenes.")
    ] = DEFAULT_SUITE,
    limit: Limit = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Print each scene's type, targets, twins and radius."""
    from scout_gym.scenes.references import expand_references, load_scene

    scenes = (load_scene(ref, data=data) for ref in expand_references(suite, data=data, limit=limit))
    rows = [
        {
            "name": scene.name,
            "type": scene.kind,
            "targets": len(scene.targets),
            "twins": scene.twin_count,
            "radius_m": scene.target_radius_m,
        }
        for scene in scenes
    ]
    if as_json:
        print_json(rows)
        return
    cells = [[*list(row.values())[:-1], f"{row['radius_m']:.2f}"] for row in rows]
    targets, twins = (sum(int(row[key]) for row in rows) for key in ("targets", "twins"))  # type: ignore[call-overload]
    total = [counted(len(rows), "scene"), "", targets, f"{twins / targets:.1%}", ""]
    print_table(["scene", "type", "targets", "twins", "radius (m)"], cells, [total], text_columns=2)


@dataclass
class LoadOptions:
    """Each is a keyword of `load_scene`."""

    heading = "Loading"
    distractors: Distractors = False
    target_count: TargetCount = None
    camera_start: CameraStart = None
    scale: Scale = None
    up: Up = None

    def parsed(self) -> "Options":
        from scout_gym.scenes.selection import Options

        start = start_pose(self.camera_start)
        return Options.parse(start, self.target_count, self.distractors, self.scale, self.up)


@app.command(cls=GroupedHelp)
@grouped
def show(reference: Reference, out: Output, loading: LoadOptions, data: Data = None) -> None:
    """Draw a labelled floor plan beside a few views, as a PNG or JPEG file."""
    from scout_gym.scenes.pictures.overview import save_overview
    from scout_gym.scenes.references import load_with

    _check_output(out, reference, *_PICTURES)
    save_overview(load_with(reference, loading.parsed(), data), out)
    say(f"Wrote {out}")


@app.command(cls=GroupedHelp)
@grouped
def export(reference: Reference, out: Output, loading: LoadOptions, data: Data = None) -> None:
    """Write a scene as a GLB file, which loads back with the same targets and start."""
    from scout_gym.scenes.export import export_glb
    from scout_gym.scenes.references import load_with

    _check_output(out, reference, ".glb")
    export_glb(load_with(reference, loading.parsed(), data), out)
    say(f"Wrote {out}")


@app.command(cls=GroupedHelp)
@grouped
def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A glTF, OBJ, PLY or Habitat scene file.")],
    loading: LoadOptions,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="FILE", help="The picture. [default: ./FILE.png]")
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Write the choices to FILE.scout.toml, for you to edit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say what each object of your own file becomes, and why, and draw the task that results."""
    from scout_gym.scenes.folder import LoadLog, absolute
    from scout_gym.scenes.own.side_file import write_side_file
    from scout_gym.scenes.own.task import OwnScene
    from scout_gym.scenes.pictures.overview import save_overview
    from scout_gym.scenes.references import check_reference
    from scout_gym.scenes.suites import suite_of

    if suite_of(file):
        raise ScoutError(
            f"inspect is for scene files. To see a scene of a suite: scout scenes show {file} -o FILE"
        )
    check_reference(file, None)
    path, log, options = absolute(file), LoadLog(), loading.parsed()
    out = out or Path(f"{path.name}.png")
    _check_output(out, file, *_PICTURES)
    own, scene = OwnScene(path, options, log), None
    if write:
        say(f"Wrote {write_side_file(path, own.objects, options)}")
    try:
        scene = own.scene()
    finally:  # The table is most needed when the file gives no task.
        _print_objects(own.objects, scene, log.warnings, as_json)
    save_overview(scene, out)
    say(f"Wrote {out}")


def _print_objects(
    objects: "Sequence[SceneObject]", scene: "Scene | None", warnings: list[str], as_json: bool
) -> None:
    groups = Counter(one.instance.group for one in objects if one.instance.role == "target")
    rows: list[dict[str, Any]] = [
        {
            "id": one.key,
            "role": one.instance.role,
            "category": one.instance.category,
            "why": one.why,
            "size_m": (one.instance.box_max - one.instance.box_min).tolist(),
            "twins": groups[one.instance.group] - 1 if one.instance.role == "target" else 0,
        }
        for one in objects
    ]
    if as_json:
        print_json({"objects": rows, "camera_start": scene and scene.camera_start, "warnings": warnings})
        return
    sections = [
        [
            [*list(row.values())[:4], " x ".join(f"{side:.2f}" for side in row["size_m"]), row["twins"] or ""]
            for row in rows
            if row["role"] == role
        ]
        for role in ("target", "distractor", "structure")
    ]
    print_table(["id", "role", "category", "why", "size (m)", "twins"], *sections, text_columns=4)
    if scene:
        start = ",".join(f"{number:g}" for number in scene.camera_start)
        print(f"\n{counted(len(scene.targets), 'target')}, {scene.twin_count} with a twin. Start: {start}")
    for message in warnings:
        say(f"Warning: {message}")


def _check_output(out: Path, reference: str, *suffixes: str) -> None:
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise ScoutError(f"-o must name a {' or '.join(suffixes)} file, not {out}.")
    if out.exists() and Path(reference).exists() and out.samefile(reference):
        raise ScoutError(f"{out} is the scene's own file, and would be overwritten. Give -o another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
