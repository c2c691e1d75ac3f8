"""How hard80 was chosen. It writes only where it is told to.

    python -m scripts.hard80 /some/folder/hard80.jsonl.gz

Homes are generated from the seeds `hard80/0`, `hard80/1`, ..., with the objects of `hard-test`. The first to
come fill each type's quota, which is scout80's. No agent's score has a say.
"""

import argparse
import itertools
from collections import Counter
from pathlib import Path

from scout_gym._files import write_atomic
from scout_gym.scenes.homes import stored
from scout_gym.scenes.homes.generator.lived_in import lived_in_layout
from scout_gym.scenes.homes.layout import Layout
from scripts.scout80 import QUOTAS


def choose() -> dict[str, Layout]:
    found: dict[tuple[str, int], list[Layout]] = {home_type: [] for home_type in QUOTAS}
    for seed in itertools.count():
        layout = lived_in_layout(f"hard80/{seed}", "test")
        found[layout["kind"], sum("part_of" not in room for room in layout["rooms"])].append(layout)
        if all(len(found[home_type]) >= quota for home_type, quota in QUOTAS.items()):
            break
    layouts, numbers = {}, Counter[str]()
    for (kind, rooms), quota in QUOTAS.items():
        for layout in found[kind, rooms][:quota]:
            numbers[kind] += 1
            name = f"{kind}_{numbers[kind]:02}"
            layouts[name] = {**layout, "name": f"hard80/{name}"}
    return layouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="where to write the suite")
    path = parser.parse_args().file
    if path.exists() or not path.parent.is_dir():
        parser.error(f"{path} must be a new file in a folder that exists.")
    layouts = choose()
    write_atomic(path, stored.encode(layouts))
    print(f"sha256 {stored.suite_digest(layouts.values())}")


if __name__ == "__main__":
    main()
