"""Short names that tell groups of settings apart."""

from collections.abc import Mapping, Sequence
from typing import Any

Description = dict[str, Any]


def label_apart(descriptions: Sequence[Description], always: Sequence[str] = ()) -> list[str]:
    """A label for each description, equal only for equal ones: its `name`, and the first keys that set it apart.

    always: keys that are shown wherever they vary, even if the names already differ.
    """
    labels = [str(description["name"]) for description in descriptions]
    for key in dict.fromkeys([*always, *(key for description in descriptions for key in description)]):
        shown = [f", {key}={description[key]}" if key in description else "" for description in descriptions]
        rivals: dict[str, set[str]] = {}
        for label, value in zip(labels, shown, strict=True):
            rivals.setdefault(label, set()).add(value)
        varies = key in always and len(set(shown) - {""}) > 1
        labels = [
            label + value * (varies or len(rivals[label]) > 1) for label, value in zip(labels, shown, strict=True)
        ]
    return labels


def describe_weights(weights: Mapping[str, float]) -> str:
    """As `0.28 l1 + 0.22 ssim`."""
    return " + ".join(f"{weight:.3g} {term}" for term, weight in weights.items() if weight)
