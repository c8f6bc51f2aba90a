"""Paints a subject's skin, with lips, brows, lashes, wrinkles, beard and the hair that lies on the scalp."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.hair import Hairstyle
from datamodules.synthetic.identity import Identity
from datamodules.synthetic.mesh import Surface
from datamodules.synthetic.regions import HEAD_RADIUS, regions
from datamodules.synthetic.template import load_template
from datamodules.synthetic.textures import log_uniform, mix, noise, rgb, smoothstep, tint

LIPSTICKS = ((0.45, 0.03, 0.04), (0.5, 0.12, 0.16), (0.2, 0.03, 0.04), (0.5, 0.2, 0.16))


@dataclass(frozen=True)
class Beard:
    """field: (V,), see `regions`. density: 0 for none to 1 where no skin shows. length: metres."""

    field: np.ndarray
    density: float
    length: float


def sample_beard(identity: Identity, rng: Generator) -> Beard:
    areas = regions()
    goatee = np.minimum(areas.beard, 30 - np.abs(areas.x))
    style = [areas.beard, goatee, np.full_like(goatee, -20)][rng.choice(3, p=[0.8, 0.13, 0.07])]
    field = np.maximum(style + rng.uniform(-4, 5), areas.moustache + 1)
    if identity.masculinity < 0.5 or identity.age < 18:
        return Beard(field, 0, 0)
    if rng.random() < 0.7:
        return Beard(field, 0.45 * rng.random() ** 2, 0)
    return Beard(field, rng.uniform(0.5, 1), 0.012 * rng.random() ** 2)


class Skin:
    """Broad colour is worked out per vertex, and only fine detail per pixel."""

    def __init__(self, identity: Identity, hairstyle: Hairstyle, beard: Beard, smile: float, rng: Generator) -> None:
        areas, masks = regions(), load_template().masks
        made_up = identity.masculinity < 0.5 and identity.age > 15 and rng.random() < 0.45
        aged = float(np.clip((identity.age - 22) / 55 + rng.normal(0, 0.15), 0, 1))
        self.hair, self.beard_density = identity.hair, beard.density
        self.infrared = 0.6 - 0.15 * identity.tone
        self.plain_green, self.infrared_contrast = float(identity.skin[1, 0]), rng.uniform(0, 0.35)
        self.hair_infrared = log_uniform(rng, 0.03, 0.3)
        self.stubble = rng.uniform(0.04, 0.2)
        self.offset = rng.uniform(0, 64)
        self.scalp_density = hairstyle.density
        self.brow = rng.uniform((7, 46, 12, 1, -4), (15, 57, 19, 7, 3)).tolist()
        self.brow_width = rng.uniform(2.2, 4.2) + identity.masculinity * rng.uniform(0, 2.5)
        self.brow_density = rng.uniform(0.45, 1.25)
        self.brow_infrared = rng.uniform(0.2, 0.8)
        self.brow_colour = identity.hair * rng.uniform(0.35, 1)
        self.roughness = rng.uniform(0.01, 0.05) + 0.04 * aged
        self.freckles = rng.uniform(1.2, 2.2) if rng.random() < 0.15 else rng.uniform(2.6, 3.6)
        self.wrinkles = aged * rng.uniform(0.1, 0.35)
        self.fold = (0.04 + 0.25 * aged + 0.3 * smile) * rng.uniform(0.3, 1.2)
        self.sharpness = log_uniform(rng, 8, 45)
        oily = np.exp(-((areas.x / 40) ** 2)) + masks["lips"] * rng.uniform(0, 1.5)
        dark = masks["upper_lash"] * (1.6 if made_up else rng.uniform(0.7, 1.3))
        dark = dark + masks["lower_lash"] * rng.uniform(0.1, 0.9 if made_up else 0.45)
        nostrils = np.sqrt((np.abs(areas.x) - 8) ** 2 + (areas.y + 36) ** 2 + (areas.z - 27) ** 2)
        dark = dark + smoothstep(9, 5, nostrils) * (masks["mouth"] < 0.1) * rng.uniform(0.4, 1)
        self.attributes = np.vstack(
            [
                _complexion(identity, made_up, rng),
                areas.x,
                areas.y,
                areas.around * HEAD_RADIUS,
                areas.face,
                hairstyle.scalp,
                beard.field,
                dark,
                (0.6 + 0.5 * oily) * log_uniform(rng, 0.25, 1.6),
                (areas.z > -35) & (masks["eyelids"] < 0.3) & (masks["mouth"] < 0.3),
            ],
            dtype=np.float32,
        )

    def __call__(self, attributes: np.ndarray) -> Surface:
        x, y, around, face, scalp, beard, dark, gloss, front = attributes[3:]
        side = np.abs(x)
        fine = noise(around / 1.4 + self.offset, y / 1.4)
        coarse = noise(around / 5, y / 5 + self.offset)
        strands = noise(around / 1.1, y / 7 + self.offset)
        shade = (1 + self.roughness * (fine[0] + 0.6 * coarse[0])) * (1 - self._creases(side, y, coarse) * front)
        spots = smoothstep(self.freckles, self.freckles + 1, 0.75 * fine[1] + 0.65 * coarse[1])
        albedo = attributes[:3] * shade * (1 - spots * rgb(0.35, 0.48, 0.55))

        brows = np.minimum(self._brows(side, y, fine[2]) * front, 1)
        dark = np.minimum(dark * (1 + 0.2 * fine[2]), 0.95)
        albedo = mix(albedo, self.brow_colour, brows) * (1 - dark)
        hair = smoothstep(-3, 5, scalp + 1.6 * strands[0] + 1.2 * coarse[2]) * self.scalp_density
        if self.beard_density:
            whiskers = self.beard_density * (1 + self.stubble * fine[3]) * smoothstep(-6, 10, beard + 1.5 * strands[1])
            hair = np.maximum(hair, np.minimum(whiskers, 1))
        streaks = np.exp(0.28 * strands[2] + 0.15 * coarse[3])
        # Blood and pigment hardly show in near-infrared.
        flesh = np.minimum(attributes[1] / self.plain_green, 1) ** self.infrared_contrast
        infrared = self.infrared * shade * flesh * (1 - brows * self.brow_infrared)
        infrared = mix(infrared, self.hair_infrared * streaks, hair)
        bare = 1 - np.maximum(hair, brows)
        return Surface(
            albedo=mix(albedo, self.hair * streaks, hair),
            infrared=infrared * (1 - 0.8 * dark),
            gloss=gloss * (1 + 0.15 * fine[3]) * (0.15 * streaks + 0.85 * bare) * (1 - dark),
            sharpness=self.sharpness,
            softness=bare,
            face=face > 0,
        )

    def _brows(self, side: np.ndarray, y: np.ndarray, grain: np.ndarray) -> np.ndarray:
        inner, outer, height, arch, slope = self.brow
        along = np.clip((side - inner) / (outer - inner), -0.3, 1.3)
        centre = height + arch * (1 - (along - 0.58) ** 2 * 3.2) + slope * along
        width = self.brow_width * (1.15 - 0.55 * along * along)
        across = smoothstep(1.4, 0.5, np.abs(y - centre + 0.5 * grain) / width)
        ends = smoothstep(-0.14, 0.12, along) * smoothstep(1.12, 0.85, along)
        return across * ends * self.brow_density * (1 + 0.15 * grain)

    def _creases(self, side: np.ndarray, y: np.ndarray, coarse: np.ndarray) -> np.ndarray:
        below_nose = np.clip(-34 - y, -8, 60)
        fold_line = 18 + below_nose * (0.82 - 0.0105 * below_nose)
        fold = smoothstep(2.8, 0, np.abs(side - fold_line)) * smoothstep(-2, 5, below_nose) * smoothstep(-88, -58, y)
        forehead = (
            smoothstep(25, 35, y) * smoothstep(70, 55, y) * np.sin(y * 0.75 + side * side * 0.002 + coarse[2] * 0.4)
        )
        from_eye = np.sqrt((side - 31) ** 2 * 0.5 + y * y)
        bags = smoothstep(24, 12, from_eye) * smoothstep(-4, -8, y) * np.sin(from_eye * 1.1 + coarse[3] * 0.5)
        lines = np.maximum(forehead + bags, 0)
        return self.fold * fold + self.wrinkles * lines * lines


def _complexion(identity: Identity, made_up: bool, rng: Generator) -> np.ndarray:
    areas, masks = regions(), load_template().masks
    side = np.abs(areas.x)

    def patch(x: float, y: float, radius: float) -> np.ndarray:
        return smoothstep(radius**2, 0, (side - x) ** 2 + (areas.y - y) ** 2) * (areas.z > -45)

    blotches = noise(areas.around * 3 + rng.uniform(0, 64), areas.y / 28)
    red = patch(43, -33, 30) * rng.uniform(0, 1.3) + patch(0, -34, 22) * rng.random() + masks["ears"] * rng.random()
    red = red + blotches[0] * rng.uniform(0, 0.3)
    sockets = patch(29, -2, 23) * rng.uniform(0, 0.45)
    albedo = identity.skin * (1 - red * rgb(0.02, 0.2, 0.18)) * (1 + blotches[1] * rng.uniform(0, 0.07))
    albedo = albedo * (1 - sockets * rgb(1, 1.05, 0.9))
    lips = identity.skin * mix(rgb(0.92, 0.78, 0.82), rgb(0.72, 0.42, 0.5), rng.random())
    if made_up:
        lips = mix(lips, rgb(*LIPSTICKS[rng.integers(len(LIPSTICKS))]), rng.random())
        albedo = mix(albedo, albedo * tint(rng, 0.25) * 0.45, patch(33, 6, 16) * rng.random())
    albedo = mix(albedo, lips, smoothstep(0.15, 0.85, masks["lips"]))
    return mix(albedo, rgb(0.3, 0.07, 0.07), masks["mouth"]).clip(0.003, 0.9)
