"""`data=folder`: a user's own RGB-D files."""

from typing import Any

from datamodules.base import DepthDataModule
from datamodules.readers.folder import FolderReader
from datamodules.settings import location, split_lists


class FolderDataModule(DepthDataModule):
    def __init__(
        self,
        *,
        root: str,
        depth_scale: float | None = None,
        focal_px: float | None = None,
        train_list: str | None = None,
        val_list: str | None = None,
        test_list: str | None = None,
        **loading: Any,
    ) -> None:
        reader = FolderReader(location(root), depth_scale, focal_px, split_lists(train_list, val_list, test_list))
        super().__init__({"folder": reader}, **loading)
