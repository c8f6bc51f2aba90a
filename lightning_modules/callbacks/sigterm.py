"""A prompt end on SIGTERM."""

import os
import signal
from typing import Any

import pytorch_lightning as pl

TERMINATED = 128 + signal.SIGTERM


class StopOnSigterm(pl.Callback):
    """Replaces Lightning's handler, which exits with status 0, and under DDP can wait for ever for the other ranks.

    Nothing needs saving or agreeing: files are replaced whole, and a run resumes from its last finished epoch.
    Lightning restores the earlier handler when it is done.
    """

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        process = os.getpid()

        def stop(*_: Any) -> None:
            # A forked loader inherits this handler.
            if os.getpid() == process:
                if trainer.is_global_zero:
                    os.write(2, b"\nStopped by SIGTERM. The same command carries on from the last finished epoch.\n")
                if trainer.strategy.launcher:
                    trainer.strategy.launcher.kill(signal.SIGKILL)
            os._exit(TERMINATED)

        signal.signal(signal.SIGTERM, stop)
        if trainer.received_sigterm:
            stop()

    on_test_start = on_train_start
