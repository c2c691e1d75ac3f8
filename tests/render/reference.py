"""A slow, obvious renderer that shares no code with the real one: a ray for each pixel, in NumPy."""

import numpy as np

from tests.support import need_embree

need_embree()
from embreex import mesh_construction, rtcore_scene  # noqa: E402

NEAR_M, FAR_M = 0.01, 100.0


def pixel_rays(pose, width, height):
    yaw, pitch = np.radians(pose[3:])
    forward = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.sin(yaw), -np.cos(yaw), 0.0])
    v, u = np.mgrid[:height, :width].reshape(2, -1, 1) + 0.5
    focal = height / 2 / np.tan(0.5)
    return forward + right * (u - width / 2) / focal + np.cross(forward, right) * (v - height / 2) / focal


def texels(texture, uv):
    """Bilinear, from the full-size image alone."""
    height, width = texture.pixels.shape[:2]
    places = uv * (width, height) - 0.5
    base, result = np.floor(places).astype(int), 0.0
    for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
        index = []
        for whole, size, wrap in zip((base + step).T, (width, height), texture.wrap, strict=True):
            mirrored = np.minimum(whole % (2 * size), 2 * size - 1 - whole % (2 * size))
            index.append({"repeat": whole % size, "clamp": whole.clip(0, size - 1), "mirror": mirrored}[wrap])
        weight = (1 - np.abs(places - base - step)).prod(axis=1, keepdims=True)
        result = result + weight * texture.pixels[index[1], index[0]] / 255
    return result


class RayCaster:
    def __init__(self, scene):
        self.scene, self.tree = scene, rtcore_scene.EmbreeScene(robust=True)
        self.corners = [i.world_positions()[i.mesh.triangles] for i in scene.instances]
        for corners in self.corners:
            mesh_construction.TriangleMesh(self.tree, corners.astype(np.float32))

    def render(self, pose, width, height):
        """Colour, depth and ids. Each ray goes on, front to back, until something solid stops it."""
        rays = pixel_rays(pose, width, height)
        count = len(rays)
        depth, ids, travelled = np.zeros(count), np.full(count, -1), np.full(count, NEAR_M)
        colour, clear, going = np.zeros((count, 3)), np.ones(count), np.arange(count)
        for _ in range(60):
            origins = pose[:3] + rays[going] * travelled[going, None]
            hits = self.tree.run(origins.astype(np.float32), rays[going].astype(np.float32), output=1)
            travelled[going] += np.where(hits["geomID"] >= 0, hits["tfar"], np.inf)
            for number in np.unique(hits["geomID"][travelled[going] < FAR_M]):
                mine = (hits["geomID"] == number) & (travelled[going] < FAR_M)
                pixels, weights = going[mine], np.c_[1 - hits["u"] - hits["v"], hits["u"], hits["v"]][mine]
                rgb, alpha, counts = self._surface(number, hits["primID"][mine], weights, rays[pixels])
                first = pixels[counts & (ids[pixels] < 0)]
                depth[first], ids[first] = travelled[first], number
                colour[pixels] += (clear[pixels] * alpha)[:, None] * rgb.clip(0, 1)
                clear[pixels] *= 1 - alpha
            going = going[(travelled[going] < FAR_M) & ((clear[going] > 0) | (ids[going] < 0))]
            travelled[going] += 2e-5
            if not len(going):
                break
        colour += clear[:, None] * self.scene.lighting.background
        return (
            (colour * 255).reshape(height, width, 3),
            depth.reshape(height, width),
            ids.reshape(height, width),
        )

    def _surface(self, number, triangles, weights, rays):
        instance, lighting = self.scene.instances[number], self.scene.lighting
        mesh, linear = instance.mesh, instance.model_to_world[:3, :3]
        a, b, c = self.corners[number][triangles].transpose(1, 0, 2)
        front = (np.cross(b - a, c - a) * rays).sum(axis=1) * np.linalg.det(linear) < 0
        vertices = mesh.triangles[triangles]
        normals = mesh.normals[vertices] @ np.linalg.inv(linear) * np.where(front, 1, -1)[:, None, None]
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-30
        light = lighting.ground + np.subtract(lighting.sky, lighting.ground) * (normals[..., 2:] + 1) / 2
        for sun in lighting.suns:
            light += (normals @ sun.towards / np.linalg.norm(sun.towards)).clip(0)[..., None] * sun.colour

        rgba, counts = np.zeros((len(rays), 4)), np.zeros(len(rays), bool)
        for index in np.unique(mesh.material_of[triangles]):
            material = instance.materials[index]
            rows = (mesh.material_of[triangles] == index) & (front | material.double_sided)
            corners = mesh.colours[vertices[rows]] / 255 * (*material.colour, material.opacity)
            corners[..., :3] *= 1 if material.unlit else light[rows]
            values = np.einsum("nc,nck->nk", weights[rows], corners)
            if material.texture:
                values *= texels(
                    material.texture, np.einsum("nc,nck->nk", weights[rows], mesh.uvs[vertices[rows]])
                )
            if material.alpha_mode in ("opaque", "mask"):
                values[:, 3] = (values[:, 3] >= material.alpha_cutoff) | (material.alpha_mode == "opaque")
            rgba[rows], counts[rows] = values, (values[:, 3] > 0.01) & (material.alpha_mode != "overlay")
        return rgba[:, :3], rgba[:, 3], counts
