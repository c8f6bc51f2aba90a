"""A network together with the camera and image size that it was trained for."""

from dataclasses import replace

from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.networks import build_network
from portrait_depth.networks.cost import parameter_count
from portrait_depth.spec import ModelSpec


class DepthModel(nn.Module):
    def __init__(self, spec: ModelSpec, *, pretrained: bool) -> None:
        super().__init__()
        self.network = build_network(spec.network, spec.options, pretrained=pretrained)
        self.spec = replace(spec, options={**spec.options, **self.network.restore_options})

    def forward(self, image: Tensor, intrinsics: Tensor) -> Tensor:
        """(B, 1, H, W) float32 metres, with the network run on the image as it is given."""
        return self.metres(image, focal_length(intrinsics))

    def estimate(self, image: Tensor, intrinsics: Tensor) -> Tensor:
        """As `forward`, for an image of any size: the network sees it at the scale that it was trained on."""
        height, width = image.shape[-2:]
        size, scale = self.spec.view(height, width)
        if size == (height, width):
            return self(image, intrinsics)
        view = functional.interpolate(image, size, mode="bilinear", antialias=True)
        depth = self.metres(view, focal_length(intrinsics) * scale)
        return functional.interpolate(depth, (height, width), mode="bilinear")

    def size(self) -> dict[str, float]:
        stored = sum(value.nbytes for value in self.state_dict().values())
        return {"parameters": parameter_count(self), "size_mb": stored / 1e6}

    def metres(self, image: Tensor, focal: Tensor) -> Tensor:
        """focal: (B, 1, 1, 1) pixels. A face looks the same at twice the distance with twice the focal length."""
        output = self.network(image)
        if self.spec.canonical_focal is None or self.network.relative:
            return output
        return output * (focal / self.spec.canonical_focal)


def build_model(spec: ModelSpec, *, pretrained: bool) -> DepthModel:
    if spec.finds_faces:
        from portrait_depth.portrait_model import PortraitModel

        return PortraitModel(spec, pretrained=pretrained)
    return DepthModel(spec, pretrained=pretrained)


def focal_length(intrinsics: Tensor) -> Tensor:
    """(B, 1, 1, 1) geometric mean of fx and fy."""
    return (intrinsics[:, 0, 0] * intrinsics[:, 1, 1]).sqrt().view(-1, 1, 1, 1)
