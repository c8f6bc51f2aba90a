"""The part of a model that is tensors in and tensors out: what an ONNX file holds."""

import numpy as np
import torch
from torch import Tensor, nn

from portrait_depth.model import DepthModel
from portrait_depth.onnx_file import DEPTH, RELATIVE
from portrait_depth.portrait_maps import PortraitMaps
from portrait_depth.portrait_model import PortraitModel


class Graph(nn.Module):
    """Its state_dict has a checkpoint's names."""

    def __init__(self, model: DepthModel) -> None:
        super().__init__()
        self.model, self.spec = model, model.spec
        self.inputs = ["image"] if self.spec.finds_faces else ["image", "focal"]
        self.outputs = (
            list(PortraitMaps._fields) if self.spec.finds_faces else [RELATIVE if model.network.relative else DEPTH]
        )
        self.eval()

    def forward(self, image: Tensor, focal: Tensor | None = None) -> tuple[Tensor, ...]:
        """image: (B, 3, H, W) RGB in [0, 1]. focal: (B,) in its pixels."""
        if isinstance(self.model, PortraitModel):
            return tuple(self.model.network.unpadded_maps(image))
        assert focal is not None
        return (self.model.metres(image, focal.view(-1, 1, 1, 1)),)

    @torch.no_grad()
    def run(self, *arrays: np.ndarray) -> list[np.ndarray]:
        device = next(self.parameters()).device
        return [values.cpu().numpy() for values in self(*(torch.from_numpy(array).to(device) for array in arrays))]
