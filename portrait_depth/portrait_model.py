"""The portrait network as a DepthModel."""

import numpy as np
import torch
from torch import Tensor

from portrait_depth.model import DepthModel
from portrait_depth.networks.portrait import PortraitNet
from portrait_depth.people import People, estimate_people
from portrait_depth.portrait_maps import PortraitMaps


class PortraitModel(DepthModel):
    network: PortraitNet

    def estimate(self, image: Tensor, intrinsics: Tensor) -> Tensor:
        """NaN off people. Where no face is found the single pass stands in, so that a miss counts against a score."""
        photos = (image * 255).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
        depths = []
        for index, (photo, camera) in enumerate(zip(photos, intrinsics.cpu().double().numpy(), strict=True)):
            people = self.people(photo, camera)
            if people.faces:
                depths.append(torch.from_numpy(people.depth).to(image.device)[None, None])
            else:
                depths.append(super().estimate(image[index : index + 1], intrinsics[index : index + 1]))
        return torch.cat(depths)

    def people(self, image: np.ndarray, intrinsics: np.ndarray) -> People:
        """image: (H, W, 3) uint8 RGB."""
        device = next(self.parameters()).device

        @torch.no_grad()
        def network(view: np.ndarray) -> PortraitMaps[np.ndarray]:
            return PortraitMaps(
                *(values.cpu().numpy() for values in self.network.maps(torch.from_numpy(view).to(device)))
            )

        return estimate_people(network, image, intrinsics, self.spec.close_side)

    def metres(self, image: Tensor, focal: Tensor) -> Tensor:
        return self.network(image, focal)
