"""Rays against meshes, on Intel Embree."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore import EmbreeDevice
from embreex.rtcore_scene import EmbreeScene

from datamodules.synthetic.mesh import Mesh


@dataclass(frozen=True)
class Hits:
    """For N rays from the origin. depth: z in metres, infinite for a miss. weights: (3, N) barycentric."""

    depth: np.ndarray
    mesh: np.ndarray
    triangle: np.ndarray
    weights: np.ndarray


@cache
def _device(process: int) -> EmbreeDevice:
    """One per process: starting a device costs more than a frame's rays, and its threads do not survive a fork."""
    if not hasattr(os, "sched_getaffinity"):
        return EmbreeDevice()
    # Frames are rendered a process to a core. Embree starts a spinning thread for every core that it sees.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return EmbreeDevice()
    finally:
        os.sched_setaffinity(0, cores)


class RayCaster:
    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self._scene = EmbreeScene(_device(os.getpid()), robust=True)
        for mesh in meshes:
            TriangleMesh(self._scene, mesh.vertices, mesh.triangles)

    def look(self, rays: np.ndarray) -> Hits:
        """`rays` (N, 3) have z = 1, which makes the distance along them z-depth."""
        found = self._scene.run(np.zeros_like(rays), rays, output=1)
        depth = np.where(found["geomID"] < 0, np.float32(np.inf), found["tfar"])
        weights = np.stack([1 - found["u"] - found["v"], found["u"], found["v"]])
        return Hits(depth, found["geomID"], found["primID"], weights)

    def unblocked(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        origins, directions = (np.ascontiguousarray(rows, dtype=np.float32) for rows in (origins, directions))
        return self._scene.run(origins, directions, query="OCCLUDED") < 0
