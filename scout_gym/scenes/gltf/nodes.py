"""A file's node tree, and the mesh that any branch of it makes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from scout_gym.errors import SceneError
from scout_gym.scenes.gltf import schema
from scout_gym.scenes.gltf.accessors import count_of, read_accessor
from scout_gym.scenes.gltf.document import MAX_NODES, Document
from scout_gym.scenes.gltf.materials import Materials
from scout_gym.scenes.gltf.primitives import read_primitive, triangle_count
from scout_gym.scenes.transforms import IDENTITY, compose
from scout_gym.world.arrays import Array
from scout_gym.world.limits import MAX_TRIANGLES
from scout_gym.world.mesh import Mesh, join


class NodeTree:
    """The nodes of a file's scene. Making one checks the tree and the limits, and decodes nothing.

    Attributes:
        roots, children: only nodes that draw something, themselves or further down.
        to_file: each node's transform to the file's frame.
    """

    def __init__(self, document: Document, textured: bool = True) -> None:
        self.document, self.nodes = document, document.gltf.nodes
        self._materials = Materials(document, textured)
        self._meshes: dict[Hashable, Mesh] = {}
        self._triangles: dict[int, int] = {}
        parents = self._parents()
        tops = tuple(index for index in range(len(self.nodes)) if index not in parents)
        gltf = document.gltf
        self.scene = (
            document.item(gltf.scenes, gltf.scene, "scenes") if gltf.scenes else schema.GltfScene(nodes=tops)
        )
        if self.scene.nodes:
            document.item(self.nodes, max(self.scene.nodes), "nodes")
        # Some exporters list children among the scene's roots as well.
        listed = dict.fromkeys(self.scene.nodes)
        below = set(
            self._branches(c for c, above in parents.items() if above in listed and above not in parents)
        )
        roots = [index for index in listed if index not in below]

        self.children: dict[int, list[int]] = {}
        shown = self._branches(roots, visible_only=True)
        self._check_size(shown)
        self._check_data()
        self._local = [_local_matrix(node) for node in self.nodes]
        self.to_file: dict[int, Array] = {}
        for index in self._branches(tops):
            above = self.to_file[parents[index]] if index in parents else IDENTITY
            self.to_file[index] = above @ self._local[index]
        for index in reversed(shown):
            children = [child for child in self.nodes[index].children if child in self.children]
            if children or self.draws(index):
                self.children[index] = children
        self.roots = [index for index in roots if index in self.children]
        if not self.roots:
            raise document.error("it has no triangles to draw", "Export it again with its meshes selected.")

    def draws(self, index: int) -> bool:
        """Whether the node has triangles of its own."""
        return self._triangle_count(self.nodes[index].mesh) > 0 and self._copy_count(index) > 0

    def mesh_of(self, tops: Sequence[int], with_children: bool = True) -> tuple[Mesh, Array]:
        """One mesh for some nodes, and its transform to the file's frame. Equal branches share a mesh."""
        frame = self.to_file[tops[0]] if len(tops) == 1 else IDENTITY
        stack = [(top, IDENTITY if len(tops) == 1 else self.to_file[top]) for top in reversed(tops)]
        posed: list[tuple[int, Array]] = []
        while stack:
            index, matrix = stack.pop()
            if self.draws(index):
                posed += [(index, matrix @ copy) for copy in self._copies(index)]
            if with_children:
                stack += [(child, matrix @ self._local[child]) for child in reversed(self.children[index])]
        if any(self.nodes[index].skin is not None for index, _ in posed):
            # Joints alone place a skinned mesh, so its vertices are in the file's frame already.
            posed = [(i, frame @ matrix if self.nodes[i].skin is None else IDENTITY) for i, matrix in posed]
            frame = IDENTITY
        parts = [(self._own_mesh(index), matrix) for index, matrix in posed]
        if len(parts) == 1:
            return parts[0][0], frame @ parts[0][1]
        key = tuple((mesh, matrix.tobytes()) for mesh, matrix in parts)
        if key not in self._meshes:
            self._meshes[key] = self.joined(parts)
        return self._meshes[key], frame

    def own_copies(self, index: int) -> list[tuple[Mesh, Array]]:
        """A node without its children, as `mesh_of` gives it, but with each of its GPU instances apart."""
        if not self.draws(index):
            return []
        if self.nodes[index].skin is not None:
            return [self.mesh_of([index], with_children=False)]
        return [(self._own_mesh(index), self.to_file[index] @ copy) for copy in self._copies(index)]

    def own_box(self, index: int) -> Array:
        """(2, 3) corners in the file's frame, around a node that draws. It need not be tight."""
        boxes = [_moved_box(mesh.positions, matrix) for mesh, matrix in self.own_copies(index)]
        return _moved_box(np.vstack(boxes), IDENTITY)

    def loose_box(self) -> Array:
        """(2, 3) corners in the file's frame, as a scene graph finds them: boxed again at each node."""
        boxes: dict[int, Array] = {}
        for index, children in self.children.items():  # Children come before their parents.
            inside = [boxes[child] for child in children]
            if self.draws(index):
                inside += [_moved_box(self._own_mesh(index).positions, copy) for copy in self._copies(index)]
            boxes[index] = _moved_box(np.vstack(inside), self._local[index])
        return _moved_box(np.vstack([boxes[root] for root in self.roots]), IDENTITY)

    def joined(self, parts: Sequence[tuple[Mesh, Array]]) -> Mesh:
        """`join`, with this file's name on the error."""
        try:
            return join(parts)
        except SceneError:
            raise self.document.error("a node's transform is NaN or enormous") from None

    def _parents(self) -> dict[int, int]:
        parents: dict[int, int] = {}
        for index, node in enumerate(self.nodes):
            for child in node.children:
                self.document.item(self.nodes, child, "nodes")
                if child in parents:
                    raise self.document.error(f"nodes[{child}] has two parents, or is part of a cycle")
                parents[child] = index
        below_tops = self._branches(child for child, parent in parents.items() if parent not in parents)
        if strays := set(parents).difference(below_tops):
            raise self.document.error(f"its nodes form a cycle, at or above nodes[{min(strays)}]")
        return parents

    def _branches(self, tops: Iterable[int], visible_only: bool = False) -> list[int]:
        """Parents come before their children. There is no recursion, since chains can be very long."""
        found, stack = [], list(tops)[::-1]
        while stack:
            node = self.nodes[index := stack.pop()]
            if not visible_only or node.extensions.KHR_node_visibility.visible:
                found.append(index)
                stack += node.children
        return found

    def _check_size(self, shown: list[int]) -> None:
        counts = list(map(self._copy_count, shown))
        copies: Counter[int | None] = Counter()
        for index, count in zip(shown, counts, strict=True):
            copies[self.nodes[index].mesh] += count
        triangles = sum(self._triangle_count(mesh) * count for mesh, count in copies.items())
        if triangles > MAX_TRIANGLES:
            raise self.document.error(
                f"it has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}", "Decimate its meshes."
            )
        if sum(counts) > MAX_NODES:
            raise self.document.error(f"it has over the limit of {MAX_NODES:,} parts", "Join the small ones.")

    def _check_data(self) -> None:
        """Refuse buffers that are cut short and images that are too large, before any is decoded."""
        document, gltf = self.document, self.document.gltf
        meshes = (gltf.meshes[mesh] for mesh in self._triangles)
        drawn = [part for mesh in meshes for part in mesh.primitives if triangle_count(document, part)]
        for part in drawn:
            for index in {part.attributes["POSITION"], part.indices} - {None}:
                if (view := document.item(gltf.accessors, index or 0, "accessors").bufferView) is not None:
                    document.stored(view)
        self._materials.check({part.material for part in drawn if part.material is not None})

    def _triangle_count(self, mesh: int | None) -> int:
        if mesh is None:
            return 0
        if mesh not in self._triangles:
            primitives = self.document.item(self.document.gltf.meshes, mesh, "meshes").primitives
            self._triangles[mesh] = sum(triangle_count(self.document, part) for part in primitives)
        return self._triangles[mesh]

    def _copy_count(self, index: int) -> int:
        instancing = self.nodes[index].extensions.EXT_mesh_gpu_instancing
        return count_of(self.document, min(instancing.attributes.values())) if instancing else 1

    def _copies(self, index: int) -> list[Array]:
        instancing = self.nodes[index].extensions.EXT_mesh_gpu_instancing
        if instancing is None:
            return [IDENTITY]
        rows = np.arange(self._copy_count(index))
        fields = (("TRANSLATION", (0, 0, 0)), ("ROTATION", (0, 0, 0, 1)), ("SCALE", (1, 1, 1)))
        columns = [
            read_accessor(self.document, instancing.attributes[name], rows, f"VEC{len(default)}")
            if name in instancing.attributes
            else np.tile(default, (len(rows), 1))
            for name, default in fields
        ]
        return [compose(*row) for row in zip(*columns, strict=True)]

    def _own_mesh(self, index: int) -> Mesh:
        node, document = self.nodes[index], self.document
        assert node.mesh is not None
        source = document.gltf.meshes[node.mesh]
        weights = node.weights or source.weights
        key = node.mesh, weights, node.skin
        if key not in self._meshes:
            joints = None if node.skin is None else self._joint_matrices(node.skin)
            parts = [
                read_primitive(document, primitive, self._materials.get(primitive.material), weights, joints)
                for primitive in source.primitives
                if triangle_count(document, primitive)
            ]
            self._meshes[key] = join([(part, IDENTITY) for part in parts])
        return self._meshes[key]

    def _joint_matrices(self, index: int) -> Array:
        skin = self.document.item(self.document.gltf.skins, index, "skins")
        self.document.item(self.nodes, max(skin.joints), "nodes")
        matrices = np.array([self.to_file[joint] for joint in skin.joints])
        if skin.inverseBindMatrices is None:
            return matrices
        unbind = read_accessor(self.document, skin.inverseBindMatrices, np.arange(len(matrices)), "MAT4")
        return matrices @ unbind.reshape(-1, 4, 4).transpose(0, 2, 1)


def _moved_box(points: Array, matrix: Array) -> Array:
    """The box around the box of `points`, once that has been moved."""
    columns = np.ascontiguousarray(points.T)  # Many times quicker to search than rows of three.
    low, high = columns.min(axis=1).astype(float), columns.max(axis=1).astype(float)
    centre = matrix[:3, :3] @ (low + high) / 2 + matrix[:3, 3]
    half = np.abs(matrix[:3, :3]) @ (high - low) / 2
    return np.array([centre - half, centre + half])


def _local_matrix(node: schema.Node) -> Array:
    if node.matrix is None:
        return compose(node.translation, node.rotation, node.scale)
    return np.vstack([np.reshape(node.matrix, (4, 4)).T[:3], (0, 0, 0, 1)])
