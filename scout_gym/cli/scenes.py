"""`scout scenes`."""

from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.options import (
    DEFAULT_SUITE,
    AsJson,
    CameraStart,
    Data,
    Distractors,
    Limit,
    TargetCount,
    start_pose,
)
from scout_gym.cli.output import counted, print_json, print_table, say
from scout_gym.errors import ScoutError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, draw and export scenes.")

Reference = Annotated[str, typer.Argument(metavar="REF", help="SUITE/NAME, or a scene file.")]
Output = Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The file to write.")]


@app.command("list")
def list_(
    suite: Annotated[
        str, typer.Argument(help="scout80, val, paper80, train with --limit, or a folder of Habitat scenes.")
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


@app.command()
def show(
    reference: Reference,
    out: Output,
    data: Data = None,
    distractors: Distractors = False,
    target_count: TargetCount = None,
    camera_start: CameraStart = None,
) -> None:
    """Draw a labelled floor plan beside a few views, as a PNG or JPEG file."""
    from scout_gym.scenes.pictures.overview import save_overview
    from scout_gym.scenes.references import load_scene

    _check_output(out, reference, ".png", ".jpg", ".jpeg")
    start = start_pose(camera_start)
    scene = load_scene(
        reference, data=data, distractors=distractors, target_count=target_count, camera_start=start
    )
    save_overview(scene, out)
    say(f"Wrote {out}")


@app.command()
def export(
    reference: Reference,
    out: Output,
    data: Data = None,
    distractors: Distractors = False,
    target_count: TargetCount = None,
    camera_start: CameraStart = None,
) -> None:
    """Write a scene as a GLB file, which loads back with the same targets and start."""
    from scout_gym.scenes.export import export_glb
    from scout_gym.scenes.references import load_scene

    _check_output(out, reference, ".glb")
    start = start_pose(camera_start)
    scene = load_scene(
        reference, data=data, distractors=distractors, target_count=target_count, camera_start=start
    )
    export_glb(scene, out)
    say(f"Wrote {out}")


def _check_output(out: Path, reference: str, *suffixes: str) -> None:
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise ScoutError(f"-o must name a {' or '.join(suffixes)} file, not {out}.")
    if out.exists() and Path(reference).exists() and out.samefile(reference):
        raise ScoutError(f"{out} is the scene's own file, and would be overwritten. Give -o another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
