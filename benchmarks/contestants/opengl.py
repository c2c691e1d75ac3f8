"""A renderer on moderngl, written to be as fast as llvmpipe allows."""

from importlib.metadata import version
from typing import Any, NamedTuple

import moderngl
import numpy as np

from benchmarks.contestants.batches import OVERLAY, SOLID, Batches, State
from benchmarks.contestants.draw_list import DEPTH_OFFSET, DEPTH_SCALE, Clusters, gather
from benchmarks.contestants.renderer import Renderer
from benchmarks.views import Views
from scout_gym.world.arrays import Array, Image
from scout_gym.world.camera import Pose
from scout_gym.world.scene import Scene

_VERTEX_SHADER = """
uniform mat4 world_to_clip;
in vec3 position;
in vec4 colour;
out vec4 tint;
#ifdef TEXTURED
in vec3 uv;
out vec3 place;
#endif
void main() {
    gl_Position = world_to_clip * vec4(position, 1);
    tint = colour;
#ifdef TEXTURED
    place = uv;
#endif
}"""
_FRAGMENT_SHADER = """
in vec4 tint;
out vec4 pixel;
#ifdef TEXTURED
uniform sampler2DArray image;
in vec3 place;
#endif
void main() {
    pixel = tint;
#ifdef TEXTURED
    pixel *= texture(image, place);
#endif
#ifdef CUTOFF
    if (pixel.a < CUTOFF) discard;
#endif
}"""


class Draw(NamedTuple):
    flags: int
    writes_depth: bool
    texture: Any
    vertex_array: Any


class Loaded(NamedTuple):
    clusters: Clusters
    draws: list[Draw]
    index_buffer: Any
    indices: Array  # Room for a frame's, as is `counts`.
    counts: Array


class OpenGL(Renderer[Loaded]):
    def __init__(self, workloads: dict[str, Views]) -> None:
        self._gl: Any = moderngl.create_context(standalone=True, backend="egl")
        self._gl.front_face = "cw"  # The picture is drawn upside down.
        self._programs: dict[str, Any] = {}
        self._frames: dict[int, Any] = {}
        self._matrix = np.empty((4, 4), np.float32)
        super().__init__(workloads)
        self._uniforms = [program["world_to_clip"] for program in self._programs.values()]

    def version(self) -> str:
        info = self._gl.info
        return f"moderngl {version('moderngl')}, {info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}"

    def load(self, scene: Scene) -> Loaded:
        states, clusters, vertices, stacks = Batches.of(scene)
        vertex_buffer, index_buffer = (
            self._gl.buffer(vertices),
            self._gl.buffer(clusters.indices, dynamic=True),
        )
        textures = {wrap: self._texture(stack, wrap) for wrap, stack in stacks.items()}
        draws = []
        for state in states:
            columns = (
                ("3f 4f 3f", "position", "colour", "uv")
                if state.wrap
                else ("3f 4f 12x", "position", "colour")
            )
            array = self._gl.vertex_array(self._program(state), [(vertex_buffer, *columns)], index_buffer)
            flags = self._gl.DEPTH_TEST
            flags |= 0 if state.double_sided else self._gl.CULL_FACE
            flags |= 0 if state.stage == SOLID else self._gl.BLEND
            draws.append(Draw(flags, state.stage != OVERLAY, textures.get(state.wrap), array))
        return Loaded(
            clusters, draws, index_buffer, np.empty_like(clusters.indices), np.zeros(len(draws), int)
        )

    def select(self, scene: Loaded, size_px: int) -> None:
        size = size_px, size_px
        if size_px not in self._frames:
            self._frames[size_px] = self._gl.framebuffer(
                self._gl.renderbuffer(size), self._gl.depth_renderbuffer(size)
            )
        self._scene, self._frame, self._size = scene, self._frames[size_px], size
        self._frame.use()

    def rgb(self, pose: Pose) -> Image:
        (clusters, draws, index_buffer, indices, counts), frame = self._scene, self._frame
        total = gather(clusters, np.array((pose[:3], *pose.axes())), indices, counts, self._matrix)
        index_buffer.write(indices[:total])
        for uniform in self._uniforms:
            uniform.write(self._matrix)
        frame.depth_mask = True
        frame.clear()
        flags_now, writing, first = 0, True, 0
        for (flags, writes_depth, texture, vertex_array), count in zip(draws, counts.tolist(), strict=True):
            if not count:
                continue
            if flags != flags_now:
                self._gl.enable_only(flags_now := flags)
            if writes_depth != writing:
                frame.depth_mask = writing = writes_depth
            if texture:
                texture.use()
            vertex_array.render(vertices=count, first=first)
            first += count
        pixels = np.empty((*self._size, 4), np.uint8)
        frame.read_into(pixels, components=4)  # A plain copy, where three components need converting.
        return pixels[..., :3]

    def depth(self, pose: Pose) -> Array:
        self.rgb(pose)
        stored = np.frombuffer(self._frame.read(attachment=-1, components=1, dtype="f4"), np.float32)
        depth_m = DEPTH_OFFSET / (2 * stored.astype(float) - 1 - DEPTH_SCALE)
        return np.where(stored < 1, depth_m, 0).reshape(self._size)

    def _program(self, state: State) -> Any:
        header = "#version 330\n"
        header += "#define TEXTURED\n" if state.wrap else ""
        header += f"#define CUTOFF {state.cutoff}\n" if state.cutoff else ""
        if header not in self._programs:
            self._programs[header] = self._gl.program(header + _VERTEX_SHADER, header + _FRAGMENT_SHADER)
        return self._programs[header]

    def _texture(self, stack: Array, wrap: tuple[str, ...]) -> Any:
        texture = self._gl.texture_array(stack.shape[2::-1], 4, stack.tobytes())
        texture.build_mipmaps()
        texture.filter = self._gl.LINEAR_MIPMAP_NEAREST, self._gl.LINEAR
        texture.repeat_x, texture.repeat_y = (way != "clamp" for way in wrap)
        return texture
