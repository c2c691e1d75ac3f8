"""What becomes an object, a target or structure, as different exporters spell it."""

import re

import numpy as np
import pytest

from scout_gym import SceneError, load_scene
from scout_gym.scenes.export import export_glb
from scout_gym.scenes.own.words import category_of, says_structure, words_of
from tests.scenes.gltf_files import fresh
from tests.scenes.own_files import (
    CHAIR,
    FURNITURE,
    MUG,
    SHELL,
    SOFA,
    TABLE,
    assert_has_boxes,
    categories,
    loaded,
    named,
    quietly,
    room,
    shifted,
)

BOXES = {name: box for name, *box in FURNITURE}
Z_UP = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("category", "names"),
    [
        (
            "chair",
            "Chair.001|Chair.002_11|chair (3)|Chair(Clone)|ChairB_01_004|SM_Chair_02a|Chair Copy 2",
        ),
        (
            "chair",
            "room:chair1|Chair.fbx|Chair_Cube.003|Chair [348112]|Chair_Oak_0|chair_3f9a02c7e1|Chair_Left",
        ),
        ("dining_chair", "DiningChair|dining-chair|Dining Chair:Oak 450mm:20931|static-dining-chair.002"),
        ("air_conditioner", "AirconditionerA_01_001|AirConditioner_A"),
        ("tv_cabinet", "TVCabinet_01"),
        ("rubik_cube", "Rubik Cube"),
        ("box", "box_01|Box.004"),
        ("椅子", "椅子.001"),
        (
            "",
            "Cube.004|Object_12|pCube3|Box001|polySurface7|mesh_0|Node3|RootNode|Cube.008_Oak_0|42",
        ),
    ],
)
def test_a_category_is_plain_words(category, names):
    assert {category_of(words_of(name, {"Oak"})) for name in names.split("|")} == {category}


@pytest.mark.parametrize(
    ("says", "names"),
    [
        (
            "yes",
            "Oak_Floor|Wall_North|HouseWallB_01|floorTile|roofPanel|Door_Frame|IfcWallStandardCase|Stairs",
        ),
        ("yes", "Basic Wall:Generic 200mm:3|SM_Wall_Corner_A|RoomWindow_01|Wall_Medium_Door|window_glass"),
        ("no", "wall_clock|FloorLamp|WallArt|ceiling_fan|doormat|wall_frame|Window_Blinds|sofa"),
        ("maybe", "Light_Floor2|lampWall|Wall_Brick|bookcaseClosedDoors"),
    ],
)
def test_structure_is_known_by_compound_names(says, names):
    assert {name: says_structure(words_of(name)) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), says
    )


@pytest.mark.parametrize(
    "items",
    [
        [("Collection 1", SHELL), ("Collection 2", FURNITURE)],
        [("Kitchen", [TABLE, MUG, *SHELL]), ("Living Room", [SOFA, CHAIR])],
        [*SHELL, ("Essecke", [TABLE, MUG]), ("Group003", [("tmpParent", [SOFA]), CHAIR])],
        [("Floor_1", FURNITURE), ("Walls", [named("Cube.001", box) for box in SHELL[1:]] + SHELL[:1])],
        [(*SHELL[0], [*FURNITURE, *SHELL[1:]])],
        [*SHELL, SOFA, MUG, ("Table", [TABLE, CHAIR])],
    ],
    ids=["collections", "rooms", "unknown names", "a storey", "parented to the floor", "named for a member"],
)
def test_nodes_that_only_group_are_looked_through(tmp_path, items):
    scene = loaded(tmp_path, *items)
    assert_has_boxes(scene, BOXES)
    assert len(scene.instances) == 10 and scene.warnings == ()


@pytest.mark.parametrize("name", ["Stuhl", "chair"])
@pytest.mark.parametrize(
    "parts", ["seat leg leg", "Object_4 Object_5 Object_6", "{0}-pillow {0}-lamp {0}-wood"]
)
def test_the_parts_of_an_object_stay_together(tmp_path, name, parts):
    boxes = [((1, 1, 0.4), (1.5, 1.5, 0.5)), ((1, 1, 0), (1.1, 1.5, 0.4)), ((1.4, 1, 0), (1.5, 1.5, 0.4))]
    children = [(part, *box) for part, box in zip(parts.format(name).split(), boxes, strict=True)]
    scene = loaded(tmp_path, SHELL[0], (name, children))
    assert_has_boxes(scene, {name: [(1, 1, 0), (1.5, 1.5, 0.5)]})


def test_the_nameless_members_of_a_plural_are_twins(tmp_path):
    chairs = [named(f"Cube.00{n}", shifted(CHAIR, (-n, 0, 0))) for n in range(3)]
    assert categories(loaded(tmp_path, SHELL[0], ("Chairs", chairs))) == ["chair"] * 3


def test_a_kits_prefix_is_no_part_of_a_category(tmp_path):
    scene = loaded(tmp_path, *SHELL, *(named(f"acme_home_{box[0]}", box) for box in FURNITURE))
    assert categories(scene) == list(BOXES)


@pytest.mark.parametrize("yaw_deg", [0, 30])
@pytest.mark.parametrize("scale", [1, 100])
def test_structure_is_known_by_its_shape(tmp_path, yaw_deg, scale):
    cos, sin = np.cos(np.radians(yaw_deg)), np.sin(np.radians(yaw_deg))
    shell = [named(f"Bauteil {n}", box) for n, box in enumerate(SHELL)]
    rug, lamp = ("rug", (0, 1, 0), (3, 4, 0.02)), ("Light_Floor", (0, 0, 0), (0.3, 0.3, 1.7))
    turn = scale * np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    scene = loaded(tmp_path, *shell, *FURNITURE, rug, lamp, turn=turn)
    assert categories(scene) == [*BOXES, "rug", "light_floor"]


def test_a_shell_in_one_piece_is_structure(tmp_path):
    assert_has_boxes(loaded(tmp_path, ("Zimmer", (0, 0, 0), (5, 4, 2.6)), *FURNITURE), BOXES)


def test_colliders_and_coarser_copies_are_hidden(tmp_path):
    copies = [named(name, SOFA) for name in ("sofa_LOD0", "sofa_LOD1", "UCX_sofa", "sofa-colonly")]
    assert [i.id for i in loaded(tmp_path, SHELL[0], *copies).instances] == ["floor", "sofa_LOD0"]


def test_nameless_meshes_are_targets_only_if_nothing_has_a_name(tmp_path):
    nameless = [named(f"Cube.00{n}", box) for n, box in enumerate(FURNITURE)]
    scene = loaded(tmp_path, *SHELL, *nameless)
    assert categories(scene) == ["cube"] * 4 and "4 meshes whose names say nothing" in scene.warnings[0]
    scene = loaded(tmp_path, *SHELL, *nameless[:3], CHAIR)
    assert categories(scene) == ["chair"] and len(scene.instances) == 10
    assert "3 meshes whose names say nothing, and they are drawn" in scene.warnings[0]


def test_chunks_of_a_scan_and_loose_parts_get_a_warning(tmp_path):
    chunks = [(f"lidar_{x}_{y}", (x, y, 0), (x + 2, y + 2, 2.5)) for x in (0, 2) for y in (0, 2)]
    assert "no separate objects" in loaded(tmp_path, *chunks).warnings[0]
    parts = [(f"Pied_{n}", (1, 1, n / 10), (1.5, 1.5, n / 10 + 0.11)) for n in range(14)]
    assert "parts of its furniture" in loaded(tmp_path, *SHELL, *parts).warnings[0]


def test_supports_are_kept_through_a_stack_and_nothing_else_is(tmp_path):
    tray, cup = ("tray", (2.6, 1.9, 0.75), (3.7, 2.5, 0.8)), ("cup", (2.6, 2, 0.8), (2.7, 2.1, 0.9))
    beneath = ("bin", (2.6, 2, 0), (2.8, 2.2, 0.3))
    scene = loaded(tmp_path, *SHELL, TABLE, tray, cup, beneath, CHAIR, target_count=1)
    assert [(i.id, i.role) for i in scene.instances[6:]] == [
        ("table", "distractor"),
        ("tray", "distractor"),
        ("cup", "target"),
    ]


@pytest.mark.parametrize(
    ("count", "drawn"), [(1, ["lower"]), (2, ["lower", "upper"]), (3, ["lower", "upper", "chair"])]
)
def test_a_support_of_a_listed_category_is_a_target(tmp_path, count, drawn):
    lower, upper = ("book", (2, 2, 0), (2.3, 2.3, 0.2)), ("book", (2, 2, 0.2), (2.3, 2.3, 0.4))
    scene = loaded(tmp_path, *SHELL, lower, upper, CHAIR, target_count=count)
    names = {"book": "lower", "book_2": "upper", "chair": "chair"}
    assert [(names[i.id], i.role) for i in scene.instances[6:]] == [(name, "target") for name in drawn]


@pytest.mark.parametrize(("apart_m", "is_joined"), [(0.3, False), (1.5, True)])
def test_a_target_in_far_apart_clumps_is_warned_of(tmp_path, apart_m, is_joined):
    board = (None, (0.2, 3.7, 1.5), (1.2, 4, 1.55))
    shelf = ("shelf", [board, shifted(board, (1 + apart_m, 0, 0))])
    warnings = loaded(tmp_path, *SHELL, *FURNITURE, shelf).warnings
    assert ["empty space: shelf. Separate" in warning for warning in warnings] == [True] * is_joined


@pytest.mark.parametrize("has_floor", [False, True])
def test_a_desk_joined_into_the_structure_is_warned_of_where_it_is_the_only_floor(tmp_path, has_floor):
    desk = ("room-base", (2.6, 1.8, 0.7), (3.8, 2.6, 0.75)), ("room-base", (2.6, 1.8, 0), (2.7, 1.9, 0.7))
    warnings = loaded(tmp_path, *SHELL[:has_floor], *desk, MUG, CHAIR).warnings
    assert ["has no floor" in warning for warning in warnings] == [True] * (not has_floor)


@pytest.mark.parametrize("scale", [0.001, 0.0254, 0.3048, 2, 100])
def test_a_warning_proposes_the_scale(tmp_path, scale):
    warning = loaded(tmp_path, *SHELL, *FURNITURE, turn=np.eye(3) / scale).warnings[0]
    assert float(re.search(r"--scale ([\d.]+)", warning)[1]) == pytest.approx(scale, rel=0.05 * (scale == 2))


@pytest.mark.parametrize(
    ("up", "turn", "shell"),
    [
        ("z", Z_UP, SHELL),
        ("z", Z_UP, []),
        ("-y", np.diag([1, -1, -1]), SHELL),
        ("x", [[0, 1, 0], [1, 0, 0], [0, 0, -1]], SHELL),
    ],
)
def test_a_warning_proposes_the_axis_that_stands_the_scene_up(tmp_path, up, turn, shell):
    items = [*shell, *FURNITURE, ("bin", (0.1, 3, 0), (0.4, 3.3, 0.4))]
    assert f"--up={up})" in loaded(tmp_path, *items, turn=turn).warnings[0]
    assert_has_boxes(
        loaded(tmp_path, *items, turn=turn, up=up), {name: box for name, *box in items[len(shell) :]}
    )


def test_one_odd_chair_is_no_wrong_scale_unless_the_room_agrees(tmp_path):
    shell, throne = ("Room", (0, 0, 0), (5, 4, 2.6)), ("chair", (1, 1, 0), (2, 2, 2.2))
    assert loaded(tmp_path, shell, throne).warnings == ()
    assert "--scale 0.25" in loaded(tmp_path, shell, CHAIR, turn=4 * np.eye(3)).warnings[0]


def test_an_option_that_is_given_is_not_questioned(tmp_path):
    assert loaded(tmp_path, *SHELL, *FURNITURE, turn=np.divide(Z_UP, 2), scale=1, up="Y").warnings == ()


@pytest.mark.parametrize(
    ("reference", "options", "cause"),
    [
        *(("a.glb", {"scale": scale}, "scale must be") for scale in (0, -1, "2", True, float("nan"))),
        *(("a.glb", {"up": up}, "up must be one of") for up in ("w", 2, ["z"])),
        ("val/0", {"scale": 2}, "are for scene files"),
    ],
)
def test_a_bad_scale_or_up_is_refused(reference, options, cause):
    with pytest.raises(SceneError, match=cause):
        load_scene(reference, **options)


@pytest.mark.parametrize("storey", [0, 1])
def test_the_start_is_on_the_storey_with_most_targets(tmp_path, storey):
    shells = [*SHELL, *(shifted(box, (0, 0, 2.8)) for box in SHELL)]
    many = [shifted(box, (0, 0, 2.8 * storey)) for box in FURNITURE]
    few = [shifted(box, (0, 0, 2.8 * (1 - storey))) for box in FURNITURE[:2]]
    x, y, z, *_ = loaded(tmp_path, *shells, *many, *few, camera_start=None).camera_start
    assert 0 < x < 5 and 0 < y < 4 and z == pytest.approx(2.8 * storey + 1.45)


def test_the_start_is_within_the_walls_of_a_room_that_is_open_on_two_sides(tmp_path):
    ground = ("ground", (-20, -20, -0.1), (20, 20, 0))
    x, y, z, *_ = loaded(tmp_path, ground, SHELL[2], SHELL[5], *FURNITURE, camera_start=None).camera_start
    assert 0 < x < 5 and 0 < y < 4 and z == pytest.approx(1.45)


def test_an_export_of_a_users_scene_loads_back_as_the_same_task(tmp_path):
    path = room(*SHELL, ("Furniture", FURNITURE), turn=100 * np.array(Z_UP)).save(fresh(tmp_path))
    scene = quietly(path, scale=0.01, up="z", camera_start=(3, 2, 1.2, 0, 0), target_count=1)
    export_glb(scene, tmp_path / "out.glb")
    again = load_scene(tmp_path / "out.glb")
    facts = [
        [(i.id, i.role, i.category, i.box.round(4).tolist()) for i in s.instances] for s in (scene, again)
    ]
    assert facts[0] == facts[1] and again.camera_start == scene.camera_start
