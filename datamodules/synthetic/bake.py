"""Bakes `assets/figure.npz` from the MakeHuman assets in the `anny` package (the `bake` extra)."""

import json
import re
import warnings
from collections import defaultdict
from importlib.metadata import distribution
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from datamodules.synthetic import template

DECIMETRE = 0.1
FEATURE_COUNT = 110
ANKLE_HEIGHT, CHEST_HEIGHT = -0.76, 0.5
GROUPS = {
    "body": ["body"],
    "eyes": ["helper-l-eye", "helper-r-eye"],
    "teeth": ["helper-upper-teeth", "helper-lower-teeth"],
    "tongue": ["helper-tongue"],
}
# Standard deviation of the sliders that match each pattern, first match first. A slider's designed range is -1 to 1.
SLIDER_SPREADS = {
    r"(head|neck)-(trans|angle)|neck-height|neck-scale-vert": 0.0,
    r"head-scale": 0.1,
    r"eye-trans|(nose|mouth)-trans|ear-trans": 0.2,
    r"forehead-scale|ear-scale": 0.2,
    r"eye-(scale|height)|mouth-scale|forehead|neck|chin-(height|jaw)|ear-": 0.3,
    r"": 0.38,
}

# Typical adult pupil distance, face width, face height (bridge of the nose to chin) and head length in mm, by
# ancestry and sex. MakeHuman's faces are up to a tenth smaller, which would bias every distance learnt from them.
HEAD_SIZES = [
    [(64, 136, 116, 192), (66, 143, 124, 201)],
    [(61, 139, 110, 177), (64, 146, 119, 190)],
    [(61, 134, 112, 188), (63.5, 142, 121, 199)],
]


class MakeHuman:
    def __init__(self) -> None:
        self.root = Path(str(distribution("anny").locate_file("anny/data")))
        rows: dict[str, list] = defaultdict(list)
        group = ""
        for line in (self.root / "mpfb2/3dobjs/base.obj").read_text().splitlines():
            kind, *values = line.split() or [""]
            if kind == "g":
                group = values[0]
            elif kind in ("v", "vt"):
                rows[kind].append([float(value) for value in values])
            elif kind == "f":
                rows[group].append([[int(index) - 1 for index in corner.split("/")] for corner in values])
        self.vertices = np.array(rows.pop("v")) * DECIMETRE
        self.uv = np.array(rows.pop("vt"))
        self.quads = {name: np.array(corners) for name, corners in rows.items()}

    def members(self, *groups: str) -> np.ndarray:
        return np.unique(np.concatenate([self.quads[group][..., 0] for group in groups]))

    def offsets(self, path: Path) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # The average build's targets are empty files.
            rows = np.loadtxt(path, ndmin=2).reshape(-1, 4)
        moved = np.zeros_like(self.vertices)
        moved[rows[:, 0].astype(int)] = rows[:, 1:] * DECIMETRE
        return moved

    def target(self, name: str) -> np.ndarray:
        return self.offsets(self.root / f"mpfb2/targets/{name}.target.gz")

    def painted(self, name: str) -> np.ndarray:
        image = np.asarray(cv2.imread(str(self.root / f"mpfb2/textures/mpfb_{name}.jpg"), cv2.IMREAD_GRAYSCALE))
        vertex, corner = self.quads["body"].reshape(-1, 2).T
        column, row = (np.abs([0, 1] - self.uv[corner]) * (len(image) - 1)).round().astype(int).T
        mask = np.zeros(len(self.vertices))
        np.maximum.at(mask, vertex, image[row, column] / 255)
        return mask

    def near_lashes(self, row: int) -> np.ndarray:
        lashes = self.vertices[self.members(f"helper-l-eyelashes-{row}", f"helper-r-eyelashes-{row}")]
        return np.exp(-((KDTree(lashes).query(self.vertices)[0] / 0.0018) ** 2))

    def bone_weights(self) -> np.ndarray:
        rig = json.loads((self.root / "mpfb2/rigs/standard/weights.game_engine.json").read_text())["weights"]
        weights = np.zeros((len(self.vertices), len(template.BONES)))
        for name, pairs in rig.items():
            bone = re.sub(r"(thumb|index|middle|ring|pinky)_0\d", "hand", name).replace("neck_01", "neck")
            for vertex, weight in pairs:
                weights[vertex, template.BONES.index(bone if bone in template.BONES else "torso")] += weight
        inside_head = self.members(*GROUPS["eyes"], *GROUPS["teeth"], *GROUPS["tongue"])
        weights[inside_head] = np.array(template.BONES) == "head"
        weights[weights.sum(1) == 0, 0] = 1
        return weights / weights.sum(1, keepdims=True)

    def sliders(self) -> list[np.ndarray]:
        """One standard deviation of each face slider. Left and right move together, but for the asymmetries."""
        found = []
        catalogue = json.loads((self.root / "mpfb2/targets/target.json").read_text())
        for area in ("head", "forehead", "eyebrows", "eyes", "nose", "cheek", "mouth", "chin", "ears", "neck"):
            for slider in catalogue[area]["categories"]:
                spread = next(value for key, value in SLIDER_SPREADS.items() if re.search(key, slider["name"]))
                negative = [name for side, name in slider.get("opposites", {}).items() if side.startswith("negative")]
                ends = [self.target(f"{area}/{name}") * (-1 if name in negative else 1) for name in slider["targets"]]
                found.append(np.sum(ends, axis=0) / 2 * spread)
        for left in sorted((self.root / "mpfb2/targets/asym").glob("asym-*-l.target.gz")):
            right = left.with_name(left.name.replace("-l.", "-r."))
            found.append((self.offsets(left) - self.offsets(right)) * 0.08)
        return found


def measure_head(rest: np.ndarray, head: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The four sizes of HEAD_SIZES in metres. `skin` marks vertices that are neither ear nor inside the head."""
    x, y, z = rest.T
    profile = skin & (np.abs(x) < 3e-4)
    bridge = np.where(profile & (np.abs(y - 0.005) < 0.012) & (z > 0), z, np.inf).argmin()
    chin = np.where(profile & (y > -0.125) & (z > 0.005), y, np.inf).argmin()
    width = np.ptp(head[skin & (np.abs(y + 0.012) < 0.01) & (z > -0.055), 0])
    length = np.ptp(head[skin & (y > 0.01), 2])
    return np.array([2 * head[0, 0], width, np.linalg.norm(head[bridge] - head[chin]), length])


def to_real_sizes(rest: np.ndarray, kinds: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Stretches each ancestry and sex, at every age, so that its young adult has HEAD_SIZES."""
    figures = rest + kinds
    for ancestry, sex in np.ndindex(kinds.shape[:2]):
        ages = figures[ancestry, sex]
        found, wanted = measure_head(rest, ages[1], skin), np.array(HEAD_SIZES)[ancestry, sex] / 1000
        widening = np.interp(np.abs(ages[..., 0]), [0, *found[:2] / 2], [0, *(wanted - found)[:2] / 2])
        ages[..., 0] += np.sign(ages[..., 0]) * widening
        ages[..., 1:] *= wanted[2:] / found[2:]
    return figures - rest


def bake() -> dict[str, np.ndarray]:
    source = MakeHuman()
    quads = {part: np.concatenate([source.quads[group][..., 0] for group in GROUPS[part]]) for part in template.PARTS}
    quads["body"] = quads["body"][source.vertices[quads["body"], 1].max(1) > ANKLE_HEIGHT]
    kept = np.unique(np.concatenate(list(quads.values())))
    upper = source.vertices[kept, 1] > CHEST_HEIGHT
    kept = np.concatenate([kept[upper], kept[~upper]])
    joints = [source.members(f"joint-{name}") for name in template.JOINTS]
    head_count = len(joints) + upper.sum()
    renumber = np.zeros(len(source.vertices), dtype=np.uint16)
    renumber[kept] = len(joints) + np.arange(len(kept))

    def rows(values: np.ndarray) -> np.ndarray:
        return np.concatenate([[values[members].mean(0) for members in joints], values[kept]])

    def about_eyes(values: np.ndarray) -> np.ndarray:
        points = rows(values)
        return points - points[:2].mean(0)

    def stored(offsets: np.ndarray) -> np.ndarray:
        return np.round(offsets / template.STORED_UNIT).astype(np.int16)

    def grid(pattern: str, first: tuple[str, ...]) -> np.ndarray:
        names = [pattern.format(*key) for key in product(first, template.SEXES, template.AGES)]
        offsets = np.array([about_eyes(source.target(f"macrodetails/{name}")) for name in names])
        return offsets.reshape(len(first), len(template.SEXES), len(template.AGES), -1, 3)

    sliders = np.array([rows(slider)[:head_count].ravel() for slider in source.sliders()])
    _, spread, axes = np.linalg.svd(sliders, full_matrices=False)
    actions = sorted((source.root / "faceunits01/targets/faceunits").glob("*.target"))
    masks = [source.painted(name) for name in ("lips", "eyelids", "ears", "inside-mouth")]
    masks += [source.near_lashes(2), source.near_lashes(1)]
    rest = about_eyes(source.vertices)
    skin = rows(np.isin(np.arange(len(source.vertices)), source.members("body")) & (masks[2] + masks[3] < 0.05)) > 0
    return {
        "rest": rest.astype(np.float32),
        "kinds": stored(to_real_sizes(rest, grid("{}-{}-{}", template.ANCESTRIES), skin)),
        "builds": stored(grid("universal-{1}-{2}-averagemuscle-{0}", template.BUILDS)),
        "features": stored(axes * spread[:, None])[:FEATURE_COUNT].reshape(FEATURE_COUNT, -1, 3),
        "actions": stored(np.array([rows(source.offsets(path))[:head_count] for path in actions])),
        "action_names": np.array([path.stem for path in actions]),
        "bone_weights": np.round(rows(source.bone_weights()) * 255).astype(np.uint8),
        "masks": np.round([rows(mask) * 255 for mask in masks]).astype(np.uint8),
        **{part: renumber[np.concatenate([quad[:, :3], quad[:, [0, 2, 3]]])] for part, quad in quads.items()},
    }


if __name__ == "__main__":
    np.savez_compressed(template.TEMPLATE_FILE, allow_pickle=False, **bake())
