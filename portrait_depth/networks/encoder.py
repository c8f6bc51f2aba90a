"""Backbones from timm under plain names."""

from collections.abc import Sequence
from typing import Any

import timm
from torch import Tensor, nn

from portrait_depth.errors import InputError, unknown_name
from portrait_depth.networks.base import Normalise

# The tag is explicit so that a new default in timm cannot change a run.
ENCODERS = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "resnet101": "resnet101.a1h_in1k",
    "resnext101": "resnext101_32x8d.tv_in1k",
    "densenet121": "densenet121.ra_in1k",
    "densenet161": "densenet161.tv_in1k",
    "densenet169": "densenet169.tv_in1k",
    "densenet201": "densenet201.tv_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "efficientnet_b7": "tf_efficientnet_b7.ns_jft_in1k",
    "mobilenet_v2": "mobilenetv2_100.ra_in1k",
}


def timm_name(encoder: str) -> str:
    name = ENCODERS.get(encoder, encoder)
    if not (isinstance(name, str) and timm.is_model(name)):
        raise InputError(f"{unknown_name('encoder', encoder, ENCODERS)}, or a name from timm.list_models()")
    return name


def create_backbone(encoder: str, *, pretrained: bool, **options: Any) -> Any:
    try:
        return timm.create_model(timm_name(encoder), pretrained=pretrained, **options)
    except InputError:
        raise
    except Exception as error:  # The hub's HTTP client shares no base class with timm's own errors.
        raise InputError(f"encoder '{encoder}' cannot be loaded: {error!r:.200}") from error


class Encoder(nn.Module):
    """RGB in [0, 1] to one (B, C, H / stride, W / stride) map for each of `strides`. H and W are multiples of 32."""

    def __init__(self, name: str, strides: Sequence[int] = (4, 8, 16, 32), *, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(name, pretrained=pretrained, features_only=True)
        statistics = self.backbone.pretrained_cfg
        self.normalise = Normalise(statistics["mean"], statistics["std"])
        offered = self.backbone.feature_info.reduction()
        if not set(strides) <= set(offered):
            raise InputError(f"encoder '{name}' has maps at strides {offered}, and this model needs {list(strides)}")
        self.levels = [offered.index(stride) for stride in strides]
        self.channels: list[int] = [self.backbone.feature_info.channels()[level] for level in self.levels]

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = self.backbone(self.normalise(image))
        return [maps[level] for level in self.levels]
