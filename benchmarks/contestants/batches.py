"""A scene arranged for the fewest OpenGL draw calls: one vertex buffer, and textures stacked in arrays."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.contestants.draw_list import Clusters
from scout_gym.render.parts import Part, parts_of
from scout_gym.world.arrays import Array
from scout_gym.world.mesh import Material, Texture, Wrap
from scout_gym.world.scene import Scene

SOLID, OVERLAY, GLASS = range(3)
_STAGES = {"opaque": SOLID, "mask": SOLID, "overlay": OVERLAY, "blend": GLASS}
_CLUSTER_TRIANGLES = 32
_TEXTURE_PX = 256


class State(NamedTuple):
    """What triangles must have in common to share a draw call. States sort into drawing order."""

    stage: int
    wrap: tuple[Wrap, ...]  # Names a stack of textures; empty for none.
    cutoff: float  # 0 for none.
    double_sided: bool

    @classmethod
    def of(cls, look: Material) -> "State":
        cutoff = look.alpha_cutoff if look.alpha_mode == "mask" else 0.0
        return cls(
            _STAGES[look.alpha_mode], look.texture.wrap if look.texture else (), cutoff, look.double_sided
        )


class Batches(NamedTuple):
    states: list[State]
    clusters: Clusters
    vertices: Array  # (V, 10) float32: position, colour, uv and the place in the stack.
    stacks: dict[tuple[Wrap, ...], Array]  # (N, height, width, 4)

    @classmethod
    def of(cls, scene: Scene) -> "Batches":
        parts = list(parts_of(scene))
        states = sorted({State.of(part.material) for part in parts})
        stacks: dict[tuple[Wrap, ...], dict[Texture, int]] = {}
        rows, boxes, batch, runs, first = [], [], [], [], 0
        for part in parts:
            place = 0
            if texture := part.material.texture:
                stack = stacks.setdefault(texture.wrap, {})
                place = stack.setdefault(texture, len(stack))
            rows.append(
                np.hstack([part.positions, part.colours, part.uvs, np.full((len(part.uvs), 1), place)])
            )
            for triangles in _clusters(part):
                corners = part.positions[triangles.ravel()]
                boxes.append([corners.min(axis=0), corners.max(axis=0)])
                batch.append(states.index(State.of(part.material)))
                runs.append((triangles + first).astype(np.uint32).ravel())
            first += len(part.positions)
        return cls(
            states,
            Clusters(np.array(boxes), np.array(batch), np.cumsum([0, *map(len, runs)]), np.concatenate(runs)),
            np.vstack(rows).astype(np.float32),
            {wrap: np.array([_resized(texture) for texture in stack]) for wrap, stack in stacks.items()},
        )


def _resized(texture: Texture) -> Array:
    size = _TEXTURE_PX, _TEXTURE_PX
    bands = Image.fromarray(texture.pixels).split()  # Whole, Pillow would blacken what is transparent.
    return np.dstack([np.asarray(band.resize(size, Image.Resampling.BILINEAR)) for band in bands])


def _clusters(part: Part) -> list[Array]:
    """The part's triangles, halved along their longest side until each set is small."""
    todo, done = [np.arange(len(part.triangles))], []
    centres = part.positions[part.triangles].mean(axis=1)
    while todo:
        members = todo.pop()
        if len(members) <= _CLUSTER_TRIANGLES:
            done.append(part.triangles[np.sort(members)])
        else:
            axis = np.ptp(centres[members], axis=0).argmax()
            todo += np.array_split(members[np.argsort(centres[members, axis])], 2)
    return done
