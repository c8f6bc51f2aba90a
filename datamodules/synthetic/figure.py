"""Puts one subject together for one frame: expression, posture, hair, clothes and accessories."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.random import Generator

from datamodules.synthetic import accessories
from datamodules.synthetic.clothes import Fabric, sample_outfit
from datamodules.synthetic.expression import express, sample_expression
from datamodules.synthetic.hair import grow_locks, sample_hairstyle
from datamodules.synthetic.identity import Identity
from datamodules.synthetic.mesh import Mesh, Surface, vertex_normals
from datamodules.synthetic.organs import organ_paints
from datamodules.synthetic.posture import pose_body
from datamodules.synthetic.regions import regions
from datamodules.synthetic.skin import Skin, sample_beard
from datamodules.synthetic.template import load_template
from datamodules.synthetic.textures import smoothstep

# Between the figure's axes (y up, z out of the face) and the camera's, for a head that faces the camera.
FACING_CAMERA = np.diag([1.0, -1.0, -1.0])
# Just inside the head, behind the nose: near the middle of the face's outline from any side.
FACE_CENTRE = np.array([0, -0.025, -0.005])


@dataclass(frozen=True)
class Figure:
    """In the camera's frame. centre: (3,), see FACE_CENTRE. held: objects that are not part of the person."""

    meshes: list[Mesh]
    held: list[Mesh]
    centre: np.ndarray
    identity: Identity


def build_figure(identity: Identity, head: np.ndarray, torso: np.ndarray, centre: np.ndarray, rng: Generator) -> Figure:
    """`head` and `torso` are (3, 3) rotations in the camera's frame, as in `portrait_depth.pose`."""
    template, areas = load_template(), regions()
    own = np.random.default_rng(identity.seed)
    hairstyle, beard = sample_hairstyle(identity, own), sample_beard(identity, own)
    expression = sample_expression(rng)
    skin = Skin(identity, hairstyle, beard, expression.get("mouthSmile", 0), own)
    paints = organ_paints(identity, own)
    covered, cloth, head_covered = sample_outfit(rng)
    fabric = Fabric(rng)

    to_camera = head @ FACING_CAMERA
    lean = to_camera.T @ torso @ FACING_CAMERA
    vertices, torso_motion = pose_body(express(identity.vertices, expression, rng), lean, rng)
    triangles = np.concatenate(list(template.triangles.values()))
    hair = hairstyle.thickness * smoothstep(0, 22, hairstyle.scalp) * (0.4 + 0.6 * smoothstep(-10, 70, areas.y))
    hair += beard.length * smoothstep(0, 12, beard.field)
    vertices += vertex_normals(vertices, triangles) * np.maximum(hair * (covered < 0), cloth)[:, None]
    normals = vertex_normals(vertices, triangles)

    def dressed(attributes: np.ndarray) -> Surface:
        worn = attributes[0] > 0
        return _merge(worn, fabric(attributes[1:4].compress(worn, 1)), skin(attributes[4:].compress(~worn, 1)))

    body = np.vstack([covered, template.rest.T, skin.attributes])
    meshes = [Mesh(vertices, template.triangles["body"], normals, body, dressed)]
    millimetres = np.stack([areas.x, areas.y, areas.z])
    for part, paint in paints.items():
        whole = Mesh(vertices, triangles, normals, millimetres, paint)
        meshes.append(whole.only(template.triangles[part]))
    if hairstyle.length and not head_covered:
        meshes.append(grow_locks(identity, hairstyle, -lean[:, 1], skin.hair_infrared, own))
    if head_covered and rng.random() < 0.4:
        meshes.append(accessories.brim(identity.vertices, fabric, rng))
    if rng.random() < 0.17:
        meshes += accessories.glasses(identity.vertices, rng)
    if rng.random() < 0.35:
        ring = accessories.collar(identity.vertices, fabric if rng.random() < 0.6 else Fabric(rng), rng)
        meshes.append(ring.moved(torso_motion[:3, :3], torso_motion[:3, 3]))
    held = [accessories.held_object(rng)] if rng.random() < 0.05 else []

    shift = centre - to_camera @ FACE_CENTRE
    meshes, held = ([mesh.moved(to_camera, shift) for mesh in group] for group in (meshes, held))
    return Figure(meshes, held, centre, identity)


def _merge(chosen: np.ndarray, where_chosen: Surface, elsewhere: Surface) -> Surface:
    """Interleaves two surfaces that were each painted on their own share of the pixels."""
    merged = {}
    shares = ((np.flatnonzero(chosen), where_chosen), (np.flatnonzero(~chosen), elsewhere))
    for field in fields(Surface):
        values = np.empty((3, len(chosen)) if field.name == "albedo" else len(chosen), dtype=np.float32)
        for pixels, surface in shares:
            values[..., pixels] = getattr(surface, field.name)
        merged[field.name] = values
    return Surface(**merged)
