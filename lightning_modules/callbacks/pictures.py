"""A sheet of example frames for each validation pass and test set."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from lightning_modules.metrics import align_inverse_depth
from portrait_depth.atomic import replacing
from portrait_depth.pictures import colour_depth, colour_error, depth_range, lit_surface
from portrait_depth.sample import Batch

ROWS = 6
PANEL = 192
CAPTION = 20
# Metres shown before and behind a face, which leave room for the rest of the head.
MARGINS = (0.03, 0.12)


class Pictures(pl.Callback):
    """Writes `validation.png` and `<test set>.png`, and calls `publish` with each one's name and path."""

    def __init__(self, folder: Path, test_names: list[str], publish: Callable[[str, Path], None] | None = None) -> None:
        self._folder = folder
        self._test_names = test_names
        self._publish = publish
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)

    def on_validation_batch_end(
        self, trainer: pl.Trainer, pl_module: Any, outputs: Any, batch: Batch, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        self._draw("validation", pl_module, outputs, batch, batch_idx, trainer.num_val_batches[0])

    def on_test_batch_end(
        self, trainer: pl.Trainer, pl_module: Any, outputs: Any, batch: Batch, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        name, batches = self._test_names[dataloader_idx], trainer.num_test_batches[dataloader_idx]
        self._draw(name, pl_module, outputs, batch, batch_idx, batches)

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        for name, rows in self._rows.items():
            path = self._folder / f"{name}.png"
            with replacing(path) as file:
                file.write(cv2.imencode(".png", np.vstack(rows)[..., ::-1])[1].tobytes())
            if self._publish:
                self._publish(name, path)
        self._rows.clear()

    on_test_end = on_validation_end

    def _draw(self, name: str, module: Any, prediction: Tensor, batch: Batch, index: int, batches: float) -> None:
        """Takes frames spread over the set, since neighbours are often one subject."""
        if module.trainer.is_global_zero:
            places = (divmod(row * batches / ROWS, 1) for row in range(ROWS))
            for frame in sorted({int(within * len(prediction)) for at, within in places if at == index}):
                self._rows[name].append(_row(prediction, batch, frame, relative=module.model.network.relative))


def _row(predictions: Tensor, batch: Batch, frame: int, *, relative: bool) -> np.ndarray:
    """Photo, truth, prediction, error and lit surface, with colour scales set by the face where there is one."""
    focus = batch["face"][frame] if batch["face"][frame].any() else batch["valid"][frame]
    truth = batch["depth"][frame].where(batch["valid"][frame], torch.nan)
    prediction = predictions[frame].float()
    if relative:
        prediction = align_inverse_depth(prediction.where(focus, torch.nan)[None], truth.where(focus, torch.nan)[None])[
            0
        ]
    inside, true, predicted = (value[0].cpu().numpy() for value in (focus, truth, prediction))
    near, far = depth_range(true[inside])
    limits = (near - MARGINS[0], far + MARGINS[1])
    error = np.abs(predicted - true)
    worst = depth_range(error[inside])[1]
    panels = {
        "photo": (batch["image"][frame] * 255).round().byte().permute(1, 2, 0).cpu().numpy(),
        f"truth, {limits[0]:.2f} to {limits[1]:.2f} m": colour_depth(true, limits),
        "prediction, aligned" if relative else "prediction": colour_depth(predicted, limits),
        f"error, 0 to {worst * 1000:.0f} mm": colour_error(error, worst),
        "prediction, lit": lit_surface(predicted, batch["intrinsics"][frame].cpu().numpy()),
    }
    return np.hstack([_captioned(picture, caption) for caption, picture in panels.items()])


def _captioned(picture: np.ndarray, caption: str) -> np.ndarray:
    height = max(1, round(PANEL * picture.shape[0] / picture.shape[1]))
    resized = cv2.resize(picture, (PANEL, height), interpolation=cv2.INTER_AREA)
    panel = cv2.copyMakeBorder(resized, CAPTION, 0, 0, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    return cv2.putText(panel, caption, (3, CAPTION - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (0, 0, 0), 1, cv2.LINE_AA)
