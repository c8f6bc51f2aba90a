"""Published MiDaS, DPT and Depth Anything weights, through transformers."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.errors import InputError
from portrait_depth.networks.base import IMAGENET_MEAN, IMAGENET_STD, DepthNetwork, Normalise
from portrait_depth.networks.layers import NEAREST_DEPTH, Float32, resize
from portrait_depth.networks.loading import loading

try:
    import transformers
except ModuleNotFoundError as error:
    raise InputError("published models need transformers: pip install 'portrait-depth[published]'") from error

# Apache-2.0, unlike the larger sizes.
DEFAULT_SOURCE = "depth-anything/Depth-Anything-V2-Small-hf"
# Each supported type, with the attention that its outer model and its backbone are given. Other types, such as
# ZoeDepth and Depth Pro, need steps of their own before and after the network.
MODEL_TYPES = {
    "depth_anything": {"": "eager", "backbone_config": "sdpa"},
    "dpt": {"": "sdpa", "backbone_config": "eager"},
}


class Published(DepthNetwork):
    """`source` is a hub name or a folder. The image is resized as its publisher does: the short side (or, for models
    that take squares, each side) to `size`, which is the publisher's unless given.

    `description` holds the source's settings, so that a checkpoint needs neither the hub nor the folder.
    """

    def __init__(
        self,
        source: str = DEFAULT_SOURCE,
        size: int | None = None,
        description: dict[str, Any] | None = None,
        *,
        pretrained: bool,
    ) -> None:
        super().__init__()
        source = os.path.expanduser(source)  # noqa: PTH111  Path would also drop a leading ./
        with loading(f"model '{source}'"):
            description = description or _describe(source, pretrained)
            config = transformers.AutoConfig.for_model(**json.loads(description["config"]))
            self.model = _build(source, config, pretrained)
        self.restore_options = {"description": description}
        self.relative = getattr(config, "depth_estimation_type", "relative") == "relative"
        self.size = size or description["size"]
        self.multiple, self.keep_aspect_ratio = description["multiple"], description["keep_aspect_ratio"]
        self.normalise = Normalise(description["mean"], description["std"])
        if config.model_type == "dpt":
            self.model.head.head[-2] = Float32(self.model.head.head[-2])
        else:
            self.model.head = _DepthAnythingHead(self.model.head)
        self.train()

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        short = torch.sym_min(height, width)
        target = self.size or short
        sides = [side * target // short if self.keep_aspect_ratio else target for side in (height, width)]
        size = [torch.sym_max((side + self.multiple // 2) // self.multiple, 1) * self.multiple for side in sides]
        view = functional.interpolate(image, size, mode="bicubic", antialias=True)
        output = resize(self.model(self.normalise(view)).predicted_depth[:, None], height, width)
        return output if self.relative else output.clamp_min(NEAREST_DEPTH)


class _DepthAnythingHead(nn.Module):
    """The library's layers, ending in float32. Its own forward would fix the aspect ratio of an exported graph."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.level, self.patch, self.scale = head.head_in_index, head.patch_size, head.max_depth
        self.before = head.conv1
        self.after = nn.Sequential(head.conv2, head.activation1, Float32(head.conv3), head.activation2)

    def forward(self, maps: list[Tensor], rows: int, columns: int) -> Tensor:
        size = (rows * self.patch, columns * self.patch)
        features = functional.interpolate(self.before(maps[self.level]), size, mode="bilinear", align_corners=True)
        return self.scale * self.after(features)[:, 0]


def _describe(source: str, pretrained: bool) -> dict[str, Any]:
    if source == DEFAULT_SOURCE and not pretrained:
        # The library's defaults are this very model, so a run without its weights downloads nothing.
        # Random weights favour no size, so the image keeps its own.
        config: Any = transformers.DepthAnythingConfig()
        view = {
            "size": None,
            "multiple": 14,
            "keep_aspect_ratio": True,
            "mean": list(IMAGENET_MEAN),
            "std": list(IMAGENET_STD),
        }
    else:
        if source.startswith(("/", ".")) and not Path(source).is_dir():
            raise InputError(f"{source}: no such model folder")
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        _check_type(source, config)
        processor = transformers.DPTImageProcessor.from_pretrained(source)
        view = {
            "size": processor.size["height"],
            "multiple": processor.ensure_multiple_of,
            "keep_aspect_ratio": processor.keep_aspect_ratio,
            "mean": list(processor.image_mean),
            "std": list(processor.image_std),
        }
    return {"config": config.to_json_string(use_diff=False), **view}


def _check_type(source: str, config: Any) -> None:
    if config.model_type not in MODEL_TYPES:
        raise InputError(f"'{source}' is a {config.model_type} model; supported types: {', '.join(MODEL_TYPES)}")


def _build(source: str, config: Any, pretrained: bool) -> Any:
    _check_type(source, config)
    # These overrule the source's settings, which could ask for half precision, or name code to fetch and run.
    fixed: dict[str, Any] = {
        "dtype": torch.float32,
        "attn_implementation": MODEL_TYPES[config.model_type],
        "trust_remote_code": False,
    }
    if not pretrained:
        return transformers.AutoModelForDepthEstimation.from_config(config, **fixed)
    model, report = transformers.AutoModelForDepthEstimation.from_pretrained(
        source, config=config, output_loading_info=True, **fixed
    )
    # The deepest fusion layer has no skip, so its first unit never runs, and some sources leave it out.
    missing = sorted(key for key in report["missing_keys"] if "fusion_stage.layers.0.residual_layer1" not in key)
    if missing:
        raise InputError(f"'{source}' lacks {len(missing)} weights of a depth model, such as {missing[0]}")
    return model
