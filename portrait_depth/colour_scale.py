"""A colour picture of depth that carries its own scale."""

import math

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from portrait_depth.pictures import MISSING, colour_depth, depth_range

#: Pixels. A narrower picture is enlarged, so that its scale can be read.
LEAST_WIDTH = 320
MOST_TICKS = 7


class ColourScale:
    """One scale for any number of (H, W) maps of a size, with its ends set by the values in `sample`.

    relative: the maps are inverse depth with no unit. note: a few words to show under the scale.
    """

    def __init__(self, sample: np.ndarray, width: int, *, relative: bool = False, note: str = "") -> None:
        # A relative map has no missing pixels, and may be zero or less.
        self._top = float(sample.max()) + float(np.ptp(sample)) + 1e-6 if relative else None
        self.limits = depth_range(self._as_depth(sample))
        self._width = max(width, LEAST_WIDTH)
        self._legend = self._draw_legend(note)

    def picture(self, values: np.ndarray) -> np.ndarray:
        """RGB, with the scale below."""
        colours = colour_depth(self._as_depth(values), self.limits)
        size = (self._width, round(len(values) * self._width / values.shape[1]))
        return np.vstack([cv2.resize(colours, size, interpolation=cv2.INTER_NEAREST_EXACT), self._legend])

    def _as_depth(self, values: np.ndarray) -> np.ndarray:
        return values if self._top is None else np.maximum(self._top - values, 1e-9)

    def _draw_legend(self, note: str) -> np.ndarray:
        line = max(self._width // 40, 12)
        margin, length = 2 * line, self._width - 4 * line
        legend = Image.new("RGB", (self._width, round(4.8 * line)), (MISSING,) * 3)
        bar = colour_depth(np.linspace(1, 2, length)[None].repeat(line, axis=0), (1, 2))
        legend.paste(Image.fromarray(bar), (margin, line // 2))
        draw, font = ImageDraw.Draw(legend), ImageFont.load_default(line)
        for share, label in [(0, "near"), (1, "far")] if self._top is not None else _ticks(*self.limits):
            x = round(margin + share * (length - 1))
            draw.line([(x, 1.3 * line), (x, 1.8 * line)], "white", max(line // 12, 1))
            draw.text((x, 1.9 * line), label, "white", font, anchor="ma")
        unit = "Depth in cm" if self._top is None else "Relative depth, with no unit"
        caption = f"{unit}; {note}" if note else unit
        draw.text((self._width / 2, 3.3 * line), caption, "white", font, anchor="ma")
        return np.asarray(legend)


def _ticks(near: float, far: float) -> list[tuple[float, str]]:
    """Round numbers of centimetres, each with its place along the bar from 0 to 1."""
    near, span = near * 100, max((far - near) * 100, 1e-4)
    power = 10 ** math.floor(math.log10(span / MOST_TICKS))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= MOST_TICKS)
    counts = range(math.ceil(near / step), math.floor((near + span) / step) + 1)
    return [((count * step - near) / span, f"{count * step:g}") for count in counts]
