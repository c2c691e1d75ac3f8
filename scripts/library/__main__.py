"""Builds the model library from Debian's sweethome3d-furniture 1.8-1, or draws its contact sheets."""

import argparse
from pathlib import Path

from scout_gym.errors import ScoutError
from scout_gym.scenes.library._catalogue import DATA


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.library", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    build = commands.add_parser("build", help="add the listed models that are not shipped yet")
    build.add_argument("package", type=Path, help="the .deb, or a folder that holds it or its contents")
    build.add_argument("--out", type=Path, default=DATA, help="where to write (default: the shipped data)")
    build.add_argument(
        "--rebuild",
        nargs="+",
        default=[],
        metavar="PATTERN",
        help="build these again too; '*' for everything",
    )
    commands.add_parser("sheets", help="draw the shipped library").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    try:
        _run(arguments)
    except ModuleNotFoundError as error:
        parser.exit(2, f"The build needs {error.name}: pip install -e '.[library]'\n")
    except (ScoutError, OSError) as error:
        parser.exit(2, f"{error}\n")


def _run(arguments: argparse.Namespace) -> None:
    # Imported here because drawing sheets needs none of the build's tools.
    if arguments.command == "sheets":
        from scripts.library.overview import draw_sheets

        draw_sheets(arguments.folder)
    else:
        from scripts.library.build import build
        from scripts.library.package import open_package

        for line in build(open_package(arguments.package), arguments.out, arguments.rebuild):
            print(line, flush=True)


if __name__ == "__main__":
    main()
