import re

import numpy as np
import pytest
import trimesh

from scout_gym.errors import SceneWarning
from scout_gym.render import Rasterizer
from scout_gym.scenes.folder import DataFolder, LoadLog
from scout_gym.scenes.gltf.model import read_model
from scout_gym.world.camera import Intrinsics
from tests.scenes.gltf_files import CUBE, QUAD, QUAD_INDICES, File, cubes


def only_mesh(file, mesh, folder, **node):
    file.node("thing", mesh=mesh, **node)
    return file.load(folder).targets[0].mesh


def area_vectors(mesh):
    a, b, c = mesh.positions[mesh.triangles.T]
    return np.cross(b - a, c - a) / 2


def test_y_up_becomes_z_up(tmp_path):
    file = File()
    file.node("box", mesh=file.mesh(), translation=[1, 2, 3], scale=[2, 4, 6])
    np.testing.assert_allclose(file.load(tmp_path).targets[0].box, [[0, -6, 0], [2, 0, 4]])


@pytest.mark.parametrize(
    ("positions", "indices", "mode"),
    [
        (QUAD, QUAD_INDICES.astype(np.uint32), 4),
        (QUAD[QUAD_INDICES], None, 4),
        (QUAD, np.uint8([0, 1, 3, 2]), 5),
        (QUAD, None, 6),
        (np.vstack([QUAD, QUAD + 50]), QUAD_INDICES, 4),
    ],
    ids=["indexed", "not indexed", "strip", "fan", "unused vertices"],
)
def test_every_way_to_list_triangles_gives_the_same_quad(tmp_path, positions, indices, mode):
    file = File()
    mesh = only_mesh(file, file.mesh(positions, indices, mode=mode), tmp_path)
    np.testing.assert_allclose(area_vectors(mesh), [[0, 0, 2]] * 2)
    assert np.abs(mesh.positions).max() == 1


def test_interleaved_and_quantised_attributes_are_read(tmp_path):
    rows = np.zeros(4, [("normal", "i1", 4), ("position", "<i2", 4)])
    rows["normal"][:, :2], rows["position"][:, :3] = (-128, 127), QUAD * 32767
    file = File()
    file.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    shared = {
        "bufferView": file.view(rows.tobytes(), byteStride=12),
        "count": 4,
        "type": "VEC3",
        "normalized": True,
    }
    normals = file.add("accessors", componentType=5120, **shared)
    positions = file.add("accessors", componentType=5122, byteOffset=4, **shared)
    mesh = only_mesh(file, file.mesh(positions, QUAD_INDICES, {"NORMAL": normals}), tmp_path)
    np.testing.assert_allclose(mesh.positions, QUAD)
    np.testing.assert_allclose(mesh.normals, [[-(0.5**0.5), 0.5**0.5, 0]] * 4, atol=1e-6)


@pytest.mark.parametrize("has_base", [True, False])
def test_a_sparse_accessor_replaces_its_rows(tmp_path, has_base):
    file = File()
    sparse = {"count": 2, "indices": {"bufferView": file.view(bytes([1, 3])), "componentType": 5121}}
    sparse["values"] = {"bufferView": file.view(np.float32([[7, 0, 0], [0, 9, 0]]).tobytes())}
    positions = file.accessor(QUAD, sparse=sparse)
    if not has_base:
        del file.tree["accessors"][positions]["bufferView"]
    mesh = only_mesh(file, file.mesh(positions, QUAD_INDICES), tmp_path)
    expected = QUAD * has_base
    expected[[1, 3]] = (7, 0, 0), (0, 9, 0)
    np.testing.assert_array_equal(mesh.positions, expected[QUAD_INDICES])


@pytest.mark.parametrize(
    "normals", [{}, {"NORMAL": np.full((8, 3), np.nan, np.float32)}], ids=["none", "NaN"]
)
def test_missing_normals_are_flat_and_broken_ones_are_mended(tmp_path, normals):
    file = File()
    mesh = only_mesh(file, file.mesh(attributes=normals), tmp_path)
    assert ((mesh.normals * mesh.positions).sum(axis=1) > 0.49).all()
    assert (np.abs(mesh.normals).max(axis=1) == 1).all() == (not normals)


@pytest.mark.parametrize("joined", [False, True])
def test_a_mirrored_node_looks_as_an_unmirrored_one(tmp_path, joined):
    def frame(scale):
        file = File()
        parts = [file.node(root=False, mesh=file.mesh(), scale=scale)]
        parts += [file.node(root=False, mesh=0, translation=[1.2, 0, 0])] if joined else []
        file.node("box", children=parts, rotation=[0.2, 0.3, 0, 0.9])
        scene = file.load(tmp_path)
        return Rasterizer(scene, Intrinsics(64, 64)).rgb(scene.camera_start).astype(int)

    plain = frame([1, 1, 1])
    assert plain.mean() > 10
    assert np.abs(frame([-1, 1, 1]) - plain).mean() < 0.2


def test_default_morph_weights_apply_and_a_node_overrides_them(tmp_path):
    file = File()
    mesh = file.mesh(targets=[{"POSITION": file.accessor(CUBE)}])
    file.tree["meshes"][mesh]["weights"] = [1]
    file.node("twice", mesh=mesh)
    file.node("half", mesh=mesh, weights=[-0.5])
    assert [target.box_max[0] for target in file.load(tmp_path).targets] == [1, 0.25]


def test_joints_place_a_skinned_mesh_and_its_own_node_does_not(tmp_path):
    file = File()
    joints = [file.node("hip"), file.node("knee", translation=[0, 5, 0])]
    unbind = np.tile(np.eye(4, dtype=np.float32), (2, 1, 1))
    unbind[1, 3, 1] = -1
    skin = file.add("skins", joints=joints, inverseBindMatrices=file.accessor(unbind.reshape(2, 16)))
    rig = {"JOINTS_0": np.uint8([[0, 1, 0, 0]] * 8), "WEIGHTS_0": np.float32([[0.5, 0.5, 0, 0]] * 8)}
    file.node("puppet", mesh=file.mesh(attributes=rig), skin=skin, translation=[100, 0, 0])
    np.testing.assert_allclose(file.load(tmp_path).targets[0].centre, [0, 0, 2], atol=1e-6)


def test_gpu_instances_are_drawn_and_invisible_nodes_are_not(tmp_path):
    file = File()
    copies = {"attributes": {"TRANSLATION": file.accessor(np.float32([[0, 0, 0], [3, 0, 0]]))}}
    file.node("fence", mesh=file.mesh(), extensions={"EXT_mesh_gpu_instancing": copies})
    file.node("ghost", mesh=0, extensions={"KHR_node_visibility": {"visible": False}})
    assert [(i.id, i.centre[0]) for i in file.load(tmp_path).instances] == [("fence", 0), ("fence_2", 3)]


def test_lines_are_left_out_with_a_warning(tmp_path):
    file = cubes("box")
    file.node("wire", mesh=file.mesh(mode=1))
    with pytest.warns(SceneWarning, match="points or lines"):
        scene = file.load(tmp_path)
    assert [instance.id for instance in scene.instances] == ["box"]
    assert len(scene.warnings) == 1


def test_copies_of_a_mesh_or_of_a_whole_branch_share_memory(tmp_path):
    file = cubes("box_1", "box_2")
    for place in (1, 2):
        legs = [file.node(root=False, mesh=0, translation=[0, 0, z]) for z in (1, 2)]
        file.node(f"stool_{place}", children=legs, translation=[place, 0.3, 0], rotation=[0, place, 0, 1])
    box_1, box_2, stool_1, stool_2 = (target.mesh for target in file.load(tmp_path).targets)
    assert box_1 is box_2 and stool_1 is stool_2 and box_1 is not stool_1


def test_a_very_deep_tree_loads(tmp_path):
    file = File()
    below = file.node(root=False, mesh=file.mesh())
    for _ in range(3000):
        below = file.node(root=False, children=[below], translation=[0.001, 0, 0])
    file.node("snake", children=[below])
    np.testing.assert_allclose(file.load(tmp_path).targets[0].centre, [3, 0, 0], atol=1e-9)


def assert_agrees_with_trimesh(path):
    ours = read_model(path, DataFolder(path.parent, LoadLog()), textured=False)
    theirs = trimesh.load_scene(path, process=False, skip_materials=True).to_mesh()
    a, b, c = ours.positions[ours.triangles.T].astype(float)
    assert len(a) == len(theirs.faces), path
    np.testing.assert_allclose([ours.positions.min(0), ours.positions.max(0)], theirs.bounds, atol=1e-5)
    # The signed volume also depends on every triangle's winding.
    volumes = [np.linalg.det(corners).sum() for corners in (np.stack([a, b, c], axis=1), theirs.triangles)]
    assert volumes[0] == pytest.approx(volumes[1], rel=1e-4, abs=1e-5), path


@pytest.mark.parametrize("seed", range(8))
def test_random_node_trees_agree_with_trimesh(tmp_path, seed):
    rng, file = np.random.default_rng(seed), File()
    file.mesh()
    for index in range(12):
        rotation = rng.normal(size=4)
        scale = rng.uniform(0.5, 1.5, 3) * rng.choice([-1, 1], 3)
        pose = {
            "translation": rng.normal(size=3),
            "rotation": rotation / np.linalg.norm(rotation),
            "scale": scale,
        }
        file.node(f"n{index}", root=index < 2, mesh=0, **{key: value.tolist() for key, value in pose.items()})
        if index >= 2:
            file.tree["nodes"][rng.integers(index)].setdefault("children", []).append(index)
    assert_agrees_with_trimesh(file.save(tmp_path / "tree.glb"))


def test_real_exporters_files_agree_with_trimesh(outside_cases):
    paths = [
        path
        for path in sorted(outside_cases.rglob("*.glb"))
        if not re.search("skinned|compressed_", str(path))
    ]
    assert len(paths) > 100
    for path in paths:
        assert_agrees_with_trimesh(path)
