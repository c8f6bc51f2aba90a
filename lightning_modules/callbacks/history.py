"""The run's log: one row for each finished epoch."""

import csv
import io
import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from lightning_modules.callbacks.losses import LossWatch
from lightning_modules.callbacks.scoring import Scoring
from portrait_depth.atomic import replace_text


class History(pl.Callback):
    """The rows travel in the checkpoint, so that a resumed run's log has each epoch once."""

    def __init__(self, path: Path, losses: LossWatch, scoring: Scoring) -> None:
        self.rows: list[dict[str, float]] = []
        self._path = path
        self._losses = losses
        self._scoring = scoring
        self._origin = 0.0

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._origin = time.monotonic() - (self.rows[-1]["seconds"] if self.rows else 0)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        validation = {f"val/{key}": value for key, value in self._scoring.validation.items()}
        # An epoch that skips validation must not repeat the last scores.
        self._scoring.validation = {}
        clock = {"epoch": trainer.current_epoch + 1, "seconds": round(time.monotonic() - self._origin, 2)}
        rate = trainer.optimizers[0].param_groups[0]["lr"]
        self.rows.append(clock | {"step": trainer.global_step, "learning_rate": rate} | self._losses.epoch | validation)
        if trainer.is_global_zero:
            self._write()
        if trainer.logger:
            trainer.logger.log_metrics(clock | validation, trainer.global_step)

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]

    def _write(self) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(key for row in self.rows for key in row)))
        writer.writeheader()
        writer.writerows(self.rows)
        replace_text(self._path, text.getvalue())
