"""The variants' predictions side by side, cut from the sheets that the runs drew."""

import io
from dataclasses import dataclass, field

from PIL import Image

from experiments.reporting.comparison import Comparison

# The columns of a sheet.
PANELS = ("photo", "truth", "prediction", "error", "lit")
QUALITY = 85


@dataclass(frozen=True)
class Gallery:
    """Pictures are JPEG, each a column of frames. variants: for each, its prediction, error and lit surface."""

    dataset: str
    photo: bytes
    truth: bytes
    variants: dict[str, dict[str, bytes]] = field(default_factory=dict)


def build_galleries(comparison: Comparison, *, private_pictures: bool) -> list[Gallery]:
    """Of each variant's first seed. Runs that drew other frames, as another batch size does, get a gallery apart."""
    galleries: dict[tuple[str, bytes], Gallery] = {}
    shown = set()
    for run in comparison.runs:
        for name, dataset in run.datasets.items():
            path = run.folder.pictures / f"{name}.png"
            if (private_pictures or not run.outcome.private) and (dataset, run.variant) not in shown and path.exists():
                shown.add((dataset, run.variant))
                with Image.open(path) as sheet:
                    panels = _cut(sheet.convert("RGB"))
                photo, truth = panels.pop("photo"), panels.pop("truth")
                galleries.setdefault((dataset, photo), Gallery(dataset, photo, truth)).variants[run.variant] = panels
    return list(galleries.values())


def _cut(sheet: Image.Image) -> dict[str, bytes]:
    width, panels = sheet.width // len(PANELS), {}
    for column, name in enumerate(PANELS):
        encoded = io.BytesIO()
        sheet.crop((column * width, 0, (column + 1) * width, sheet.height)).save(encoded, "JPEG", quality=QUALITY)
        panels[name] = encoded.getvalue()
    return panels
