import pytest
import pytorch_lightning as pl
import torch

from lightning_modules.leddepth import LedDepthModule


class Constant(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.depth = torch.nn.Parameter(torch.ones(()))

    def forward(self, image, intrinsics):
        return self.depth


def test_the_optimiser_follows_the_papers_schedule():
    rates = []

    class Record(pl.Callback):
        def on_before_optimizer_step(self, trainer, module, optimiser):
            rates.append(optimiser.param_groups[0]["lr"])

    module = LedDepthModule(Constant(), lambda depth, batch: (depth**2, {}), learning_rate=1e-4)
    batches = [{"image": torch.zeros(1, 3, 2, 2), "intrinsics": torch.eye(3)}] * 5
    loader = torch.utils.data.DataLoader(batches, batch_size=None)
    pl.Trainer(accelerator="cpu", max_epochs=4, callbacks=Record(), barebones=True).fit(module, loader)
    rising = [3e-5 + 7e-5 * (step / 10) ** 0.9 for step in range(10)]
    falling = [1e-4 - 7e-5 * (step / 10) ** 0.9 for step in range(10)]
    assert rates == pytest.approx(rising + falling)
