import csv

import pytest

from sweeps.run import main
from tests.experiments.conftest import start  # noqa: F401

# A trial of about a second.
TINY = [
    *("model=densedepth", "model.encoder=test_resnet", "budget=smoke", "budget.image_size=[32,32]"),
    *("trainer.accelerator=cpu", "trainer.precision=32-true", "wandb.mode=disabled"),
]


@pytest.fixture(scope="session", autouse=True)
def own_wandb_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("wandb")))
        patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        yield


@pytest.fixture(scope="session")
def arguments():
    def arguments(folder, *settings):
        varied = {setting.removeprefix("sweep.vary=") for setting in settings}
        return [*(tiny for tiny in TINY if tiny.partition("=")[0] not in varied), f"output_dir={folder}", *settings]

    return arguments


@pytest.fixture(scope="session")
def rows():
    def rows(folder, name="trials.csv"):
        with (folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return rows


@pytest.fixture(scope="session")
def sweep(arguments, rows):
    """Runs the command in this process, and gives the rows of its trials.csv."""

    def sweep(folder, *settings):
        main(arguments(folder, *settings))
        return rows(folder)

    return sweep
