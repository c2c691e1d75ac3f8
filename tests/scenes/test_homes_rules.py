"""Users can copy the furnishing rules and extend them, and a bad edit is named."""

import shutil

import pytest

from scout_gym.errors import SceneError
from scout_gym.scenes.homes import RULES_FOLDER, build_home, generate_layout, load_rules

GYM = """
width_m = 4
length_m = [4.5, 5]
floors = { finish = "wood", palette = "timber" }
walls = { palette = "paint" }
furniture = [
  { needed = true, at = "wall", put = "exercise_bike", count = 2, clear_m = 0.6 },
  { needed = true, at = "wall", put = "dresser" },
]
clutter = [{ on = "dresser", put = ["radio", "mug", "apple"] }]
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RULES_FOLDER, tmp_path / "mes règles")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def only_plan(folder, plan):
    head, rest = (folder / "home.toml").read_text().split("plans = [", 1)
    (folder / "home.toml").write_text(f"{head}plans = [{plan}]\n{rest.split(chr(10) + ']', 1)[1]}")


def test_a_new_kind_of_room_needs_no_code(folder):
    (folder / "rooms" / "gym.toml").write_text(GYM)
    only_plan(folder, '{ kind = "gym", rooms = "gym", targets = [4, 6] }')
    scene = build_home(generate_layout("mine/0", load_rules(folder)))
    assert scene.kind == "gym" and 4 <= len(scene.targets) <= 6
    assert {"exercise_bike_1", "exercise_bike_2", "dresser_1"} < {target.id for target in scene.targets}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_saved_on_windows_give_the_same_homes(folder, encoding):
    for path in folder.rglob("*.toml"):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert generate_layout("train/4", load_rules(folder)) == generate_layout("train/4")


@pytest.mark.parametrize(
    ("file", "old", "new", "advice"),
    [
        ("rooms/bedroom.toml", '"wardrobe"', '"wardrob"', r"furniture\[1\].put .* Did you mean 'wardrobe'"),
        ("rooms/bedroom.toml", "sides_m", "side_m", r"furniture\[0\] has the unknown key .* 'sides_m'"),
        ("rooms/bedroom.toml", '"beside"', '"near"', r"furniture\[0\].then\[0\].at must be one of 'wall'"),
        ("rooms/bedroom.toml", 'of = "dresser", ', "", "needs `of`"),
        ("rooms/bedroom.toml", "count = 2", "count = [3, 1]", r"count must be a number or a range"),
        ("rooms/bedroom.toml", "count = 2", "count = 1.5", "must be a whole number"),
        ("rooms/bedroom.toml", "count = 2", "count = 0", "count must be from 1"),
        ("rooms/bedroom.toml", "weight = 5", "weight = 0", "weight must be above 0"),
        ("rooms/bedroom.toml", "weight = 5", "weight = nan", "finite"),
        ("rooms/bedroom.toml", '"timber"', '"timbre"', "unknown palette 'timbre'"),
        ("rooms/bedroom.toml", '"wood"', '"lino"', "unknown finish 'lino'"),
        ("rooms/bedroom.toml", "width_m =", "# width_m =", "lacks the key 'width_m'"),
        ("rooms/bedroom.toml", "width_m =", "width_m", "not valid TOML.* line 1"),
        ("home.toml", '["office"]', '["study"]', "unknown room 'study'"),
        ("home.toml", '["bedroom", "bathroom"]', '["bathroom", "bedroom"]', "no room before 'bedroom'"),
        ("home.toml", '"#fff7ea"', '"cream"', "palettes.light must list colours"),
        ("home.toml", '"base_cabinet_1"', '"base_cabinet_0"', "styles names the unknown model"),
    ],
)
def test_a_bad_edit_names_the_file_the_key_and_the_way_out(folder, file, old, new, advice):
    edit(folder / file, old, new)
    with pytest.raises(SceneError, match=advice) as caught:
        load_rules(folder)
    assert str(folder / file) in str(caught.value)


def test_a_folder_without_rules_is_named(tmp_path):
    with pytest.raises(SceneError, match=r"home\.toml does not exist"):
        load_rules(tmp_path)


def test_rules_that_cannot_be_met_say_what_did_not_fit(folder):
    (folder / "rooms" / "gym.toml").write_text(GYM.replace("count = 2", "count = 20"))
    only_plan(folder, '{ kind = "gym", rooms = "gym" }')
    edit(folder / "rooms" / "gym.toml", "width_m = 4", "width_m = 1.3")
    with pytest.raises(SceneError, match="a gym had no place for exercise_bike"):
        generate_layout("mine/0", load_rules(folder))
