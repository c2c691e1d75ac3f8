"""Edition 2, in its three splits: the lists of models for `hard-train`, `hard-val` and `hard-test`."""

from collections.abc import Sequence

from scout_gym.scenes import library
from scripts.library.recipes import Recipe

# These show a maker's name or emblem, or a label that stands in for one. Their textures were model-labelled.
MARKED = frozenset(
    """air_conditioner_1 basketball_1 camera_1 cell_phone_1 cell_phone_2 clothes_dryer_1 computer_1
    dvd_player_1 fire_extinguisher_1 game_console_1 gamepad_1 laptop_2
    medicine_bottle_1 medicine_box_1 newspaper_1
    pen_1 pen_holder_1 power_drill_1 printer_1 projector_1 remote_control_1 sandwich_maker_1 skateboard_1
    sneakers_1 stand_mixer_1 stereo_1 tablet_1 telephone_2 toiletry_bottle_3 wall_tv_1 washing_machine_1
    watch_1 water_cooler_1 water_heater_1 wine_bottle_1 wine_bottle_2""".split()  # noqa: SIM905
)


def split_files(recipes: Sequence[Recipe]) -> dict[str, bytes]:
    """Each split's list, by its file name.

    Training has edition 1's models too. So has validation, beside made models of its own, so that it shows
    the gap between seen and unseen objects. The test split shares nothing but the finishes.
    """
    first = library.edition(1)
    inherited = [name for name in first.models if name not in MARKED]
    files = {}
    for split in ("train", "val", "test"):
        own = [recipe.name for recipe in recipes if recipe.split == split]
        names = [*sorted(own if split == "test" else own + inherited), *first.finishes]
        files[f"edition_2_{split}.txt"] = "".join(f"{name}\n" for name in names).encode()
    return files
