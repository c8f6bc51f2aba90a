import os
from pathlib import Path

import pytest

# Set before any library reads them; commands started by a test inherit them.
os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """Real sensor files, which may not be redistributed."""
    root = Path(os.environ.get("PORTRAIT_DEPTH_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not root.is_dir():
        pytest.skip("no real sensor files: set PORTRAIT_DEPTH_TEST_DATA")
    return root


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PORTRAIT_DEPTH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
