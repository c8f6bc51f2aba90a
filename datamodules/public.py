"""A DataModule for each public dataset. `root` is the dataset as unpacked; `loading` goes to DepthDataModule."""

from typing import Any

from datamodules.base import DepthDataModule
from datamodules.readers.biwi import BiwiReader
from datamodules.readers.bosphorus import BosphorusReader
from datamodules.readers.c3i_synface import C3iSynFaceReader
from datamodules.readers.eurecom import EurecomReader
from datamodules.readers.kitti import KittiReader
from datamodules.readers.nyu import NyuReader
from datamodules.readers.pandora import PandoraReader
from datamodules.readers.synthhuman import SynthHumanReader
from datamodules.settings import location, split_lists


class C3iSynFaceDataModule(DepthDataModule):
    def __init__(
        self,
        *,
        root: str,
        exr_holds: str = C3iSynFaceReader.exr_holds,
        focal_px: float = C3iSynFaceReader.focal_px,
        **loading: Any,
    ) -> None:
        super().__init__({"c3i_synface": C3iSynFaceReader(location(root), exr_holds, focal_px)}, **loading)


class BiwiDataModule(DepthDataModule):
    def __init__(self, *, root: str, **loading: Any) -> None:
        super().__init__({"biwi": BiwiReader(location(root))}, **loading)


class EurecomDataModule(DepthDataModule):
    def __init__(self, *, root: str, focal_px: float = EurecomReader.focal_px, **loading: Any) -> None:
        super().__init__({"eurecom": EurecomReader(location(root), focal_px)}, **loading)


class PandoraDataModule(DepthDataModule):
    def __init__(self, *, root: str, calibration: str | None = None, **loading: Any) -> None:
        reader = PandoraReader(location(root), location(calibration) if calibration else None)
        super().__init__({"pandora": reader}, **loading)


class BosphorusDataModule(DepthDataModule):
    def __init__(self, *, root: str, **loading: Any) -> None:
        super().__init__({"bosphorus": BosphorusReader(location(root))}, **loading)


class SynthHumanDataModule(DepthDataModule):
    def __init__(self, *, root: str, subset: str = SynthHumanReader.subset, **loading: Any) -> None:
        super().__init__({"synthhuman": SynthHumanReader(location(root), subset)}, **loading)


class NyuDataModule(DepthDataModule):
    def __init__(
        self,
        *,
        root: str,
        crop: str = NyuReader.crop,
        train_list: str | None = None,
        test_list: str | None = None,
        **loading: Any,
    ) -> None:
        super().__init__({"nyu": NyuReader(location(root), crop, split_lists(train_list, None, test_list))}, **loading)


class KittiDataModule(DepthDataModule):
    def __init__(
        self,
        *,
        root: str,
        depth_root: str | None = None,
        crop: str = KittiReader.crop,
        stereo: bool = False,
        neighbours: bool = False,
        train_list: str | None = None,
        val_list: str | None = None,
        test_list: str | None = None,
        **loading: Any,
    ) -> None:
        depths, lists = location(depth_root) if depth_root else None, split_lists(train_list, val_list, test_list)
        super().__init__({"kitti": KittiReader(location(root), depths, crop, stereo, neighbours, lists)}, **loading)
