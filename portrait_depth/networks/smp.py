"""Any decoder of segmentation-models-pytorch, with a depth head."""

from typing import Any

import segmentation_models_pytorch as smp
from torch import Tensor

from portrait_depth.errors import InputError, unknown_name
from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import fixed_size, is_plain_transformer, normaliser, timm_name
from portrait_depth.networks.layers import BoundedDepth, Float32, resize
from portrait_depth.networks.loading import loading

DILATED = ("deeplabv3", "deeplabv3plus", "pan")


class SmpNetwork(PaddedNetwork):
    def __init__(
        self,
        decoder: str = "unet",
        encoder: str = "resnet18",
        max_depth: float = 10.0,
        start_depth: float | None = None,
        *,
        pretrained: bool,
    ) -> None:
        super().__init__()
        name = str(decoder).lower()
        if name not in smp.MODEL_ARCHITECTURES_MAPPING:
            raise unknown_name("decoder", decoder, smp.MODEL_ARCHITECTURES_MAPPING)
        backbone = timm_name(encoder)
        if name in DILATED and backbone.startswith("densenet"):
            raise InputError(f"decoder '{decoder}' dilates its encoder, which timm's DenseNets do not allow")
        options: dict[str, Any] = {}
        if name == "dpt":
            options = {"dynamic_img_size": True} if is_plain_transformer(encoder) else {"decoder_readout": "ignore"}
        if name == "pan":
            # It pools its stride-16 map three more times.
            self.stride = 128
        with loading(f"decoder '{decoder}' on encoder '{encoder}'"):
            # The library takes any value but None, even False, as a request for weights.
            self.model = smp.create_model(name, f"tu-{backbone}", pretrained or None, **options)
        self.model.segmentation_head = Float32(self.model.segmentation_head)
        self.normalise = normaliser(self.model.encoder.model)
        self.fixed_size = None if "dynamic_img_size" in options else fixed_size(self.model.encoder.model)
        self.bound = BoundedDepth(max_depth, start_depth)

    def predict(self, image: Tensor) -> Tensor:
        image = self.normalise(image)
        if self.fixed_size:
            return self.bound(resize(self.model(resize(image, *self.fixed_size)), *image.shape[-2:]))
        return self.bound(self.model(image))
