"""The credits file that the models' licences ask for."""

from collections.abc import Mapping, Sequence

from scripts.library.package import Source
from scripts.library.recipes import Recipe

_CC0 = "[CC0 1.0](https://creativecommons.org/publicdomain/zero/1.0/)"
_CC_BY = "[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/)"
_CC_BY_US = "[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/)"
_LICENCES = {"blendswap-cc-0": _CC0, "blendswap-cc-by": _CC_BY, "katorlegaz": _CC_BY_US, "scopia": _CC_BY}
_CREATORS = {
    "katorlegaz": "Andrew Kator and Jennifer Legaz",
    "scopia": "Emmanuel Puybaret / eTeks and Scopia Visual Interfaces Systems",
}
_INTRODUCTION = """\
# Credits for the model library

The models below come from Sweet Home 3D's furniture libraries (<https://www.sweethome3d.com>), as
Debian packages them in `sweethome3d-furniture` 1.8-1. Those under `blendswap-` were first published
on Blend Swap (<https://www.blendswap.com>). Each has been modified: decimated, shaded and given
smaller textures, and some resized, repainted or cut from a larger model. Their creators do not
endorse this project.

All other models, and the wall and floor finishes, are drawn by this project's code
and are under its MIT licence.

| Model | Title | Source | Creator | Licence | Changes |
|---|---|---|---|---|---|
"""


def credits_text(recipes: Sequence[Recipe], sources: Mapping[str, Source]) -> str:
    """Markdown with a row for each model that comes from the package."""
    rows = []
    for recipe in recipes:
        source, pack = sources[recipe.source], recipe.source.partition("/")[0]
        # These two sit in the CC0 pack, but their own licence files say CC BY.
        licence = _CC_BY if "winchester" in recipe.source else _LICENCES[pack]
        cells = (recipe.name, source.title, recipe.source, _CREATORS.get(pack, source.creator), licence)
        rows.append(f"| {' | '.join(cells)} | modified |\n")
    return _INTRODUCTION + "".join(rows)
