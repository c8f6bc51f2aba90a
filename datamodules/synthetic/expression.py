"""Facial expressions, as weights on the template's facial actions."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.template import load_template

# An action named without its side moves both sides.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "happy": {"mouthSmile": 0.9, "cheekSquint": 0.5, "eyeSquint": 0.3, "mouthDimple": 0.2},
    "sad": {"mouthFrown": 0.8, "browInnerUp": 0.9, "browDown": 0.3, "mouthShrugLower": 0.4, "eyeBlink": 0.2},
    "angry": {"browDown": 1.0, "noseSneer": 0.6, "eyeSquint": 0.5, "mouthPress": 0.5, "mouthFrown": 0.3},
    "scared": {"eyeWide": 0.9, "browInnerUp": 0.9, "browOuterUp": 0.5, "jawOpen": 0.35, "mouthStretch": 0.6},
}
FREE_ACTIONS = (
    *("browDown", "browInnerUp", "browOuterUp", "cheekPuff", "cheekSquint", "eyeSquint", "eyeWide"),
    *("jawLeft", "jawRight", "mouthDimple", "mouthFrown", "mouthFunnel", "mouthLeft", "mouthRight", "mouthLowerDown"),
    *("mouthPress", "mouthPucker", "mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *("mouthSmile", "mouthStretch", "mouthUpperUp", "noseSneer"),
)


def sample_expression(rng: Generator) -> dict[str, float]:
    """One of the five expressions, or a free blend, with some gaze, blinking and speech."""
    weights: dict[str, float] = defaultdict(float)
    if rng.random() < 0.7:
        name = rng.choice(list(EXPRESSIONS), p=[0.36, 0.34, 0.1, 0.1, 0.1])
        strength = rng.uniform(0.4, 1.1)
        weights.update({key: value * strength * rng.uniform(0.6, 1.2) for key, value in EXPRESSIONS[name].items()})
        if name == "happy" and rng.random() < 0.6:
            grin = rng.uniform((0, 0.3, 0.1), (0.25, 0.9, 0.7))
            weights.update(zip(("jawOpen", "mouthUpperUp", "mouthLowerDown"), grin, strict=True))
    else:
        weights.update({key: rng.uniform(0.1, 0.8) for key in rng.choice(FREE_ACTIONS, rng.integers(1, 6)).tolist()})
        weights["jawOpen"] = rng.choice([0, rng.uniform(0, 0.4), rng.uniform(0.4, 1.25)], p=[0.3, 0.25, 0.45])
        if weights["jawOpen"] > 0.4:
            weights["mouthUpperUp"] += rng.uniform(0, 0.4)
            weights["mouthLowerDown"] += rng.uniform(0, 0.4)
            weights["tongueOut"] = rng.random() if rng.random() < 0.2 else rng.uniform(-0.45, 0.1)
    weights["eyeBlink"] += rng.uniform(0.7, 1) if rng.random() < 0.1 else rng.uniform(-0.15, 0.15)
    sideways, upwards = rng.normal(0, [0.3, 0.2]).clip(-1, 1)
    weights["eyeLookUp" if upwards > 0 else "eyeLookDown"] = abs(upwards)
    for action in ("eyeLookOutLeft", "eyeLookInRight") if sideways > 0 else ("eyeLookInLeft", "eyeLookOutRight"):
        weights[action] = abs(sideways)
    return {key: float(value) for key, value in weights.items()}


def express(vertices: np.ndarray, expression: dict[str, float], rng: Generator) -> np.ndarray:
    actions = load_template().actions
    moved = vertices.copy()
    for name, weight in expression.items():
        sides = [name] if name in actions else [f"{name}Left", f"{name}Right"]
        for side in sides:
            lopsided = 1 if name.startswith("eye") else rng.uniform(0.85, 1.1)
            moved[: len(actions[side])] += actions[side] * (weight * lopsided)
    # The template's jaw only hinges; a real one also slides forwards as it drops.
    drop = -actions["jawOpen"][:, 1] * expression.get("jawOpen", 0)
    moved[: len(drop), 2] += drop * rng.uniform(0.1, 0.5)
    return moved
