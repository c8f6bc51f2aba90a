"""One trial, in its own process: an ordinary run, which asks after each epoch whether to go on."""

from multiprocessing.connection import Connection
from typing import Any

import pytorch_lightning as pl
from omegaconf import DictConfig

from experiments.run import train
from lightning_modules.callbacks.checkpoints import Checkpoints


def run_trial(config: DictConfig, connection: Connection) -> None:
    train(config, [AskToGoOn(connection)])


class AskToGoOn(pl.Callback):
    """Sends the epoch and the best validation score so far. Only the command talks to the storage."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def on_train_epoch_end(self, trainer: Any, pl_module: pl.LightningModule) -> None:
        checkpoints = next(callback for callback in trainer.callbacks if isinstance(callback, Checkpoints))
        best, pruned = checkpoints.best_row.get(f"val/{checkpoints.monitor}"), False
        if trainer.is_global_zero and best is not None:
            self._connection.send((trainer.current_epoch + 1, best))
            pruned = self._connection.recv()
            trainer.logger.log_summary({"pruned": pruned})
        trainer.should_stop |= trainer.strategy.broadcast(pruned)
