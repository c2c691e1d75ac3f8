"""Which categories can carry things, and what counts as a surface on each."""

from typing import Literal, NamedTuple


class Support(NamedTuple):
    """What to look for on a model.

    Attributes:
        where: `top`, whatever is open to the sky; `shelves`, covered places too; `seat`, only the level
            of the largest; `rim`, only the highest level, which leaves out the inside of a basin.
        unevenness_m: how far the mesh may rise and fall within one surface.
        bridged_m: the widest groove or gap that an open surface may span.
        min_side_m: the narrowest surface worth having.
    """

    where: Literal["top", "shelves", "seat", "rim"]
    unevenness_m: float = 0.004
    bridged_m: float = 0.02
    min_side_m: float = 0.09


_CATEGORIES = {
    Support("top"): """base_cabinet bench bistro_table cardboard_box changing_table chest_freezer child_table
        clothes_dryer dining_table drawer_cabinet dresser dressing_table filing_cabinet fireplace fridge
        kitchen_island microwave oven safe sideboard step_stool trunk wall_cabinet wall_shelf wardrobe
        washing_machine wooden_crate""",
    Support("shelves"): "bookcase coffee_table desk nightstand shelves side_table tv_stand",
    Support("rim", 0.008, 0.0, 0.07): "bathtub sink_cabinet toilet wall_basin washbasin",
    Support("seat", 0.004, 0.0, 0.07): "vanity",
    # Pans stand on the bars of a grate.
    Support("seat", 0.012, 0.16, 0.16): "cooktop stove",
    Support("seat", 0.03, 0.08, 0.16): """armchair bar_stool chair corner_sofa office_chair ottoman
        piano_bench sofa stool""",
    Support("top", 0.04, 0.04, 0.25): "bed bunk_bed crib single_bed",
}
SUPPORTS = {category: support for support, names in _CATEGORIES.items() for category in names.split()}
