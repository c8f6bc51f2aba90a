"""Portrait: one small network that both finds faces in a photo and measures a face in a close view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from portrait_depth.networks.base import DepthNetwork
from portrait_depth.networks.encoder import Encoder
from portrait_depth.networks.layers import Float32, conv_bn_relu, double
from portrait_depth.portrait_maps import COARSE_STRIDE, INPUT_STRIDE, NEAREST_SHARE, PortraitMaps

# The outputs start at, and move in units of, the typical value of each map.
RELIEF_UNIT = 0.05
TYPICAL_LOG_SCALE = -6.0
CENTRE_PRIOR = -4.0
# The decoder's, at strides 32, 16, 8 and 4.
WIDTHS = (256, 128, 80, 48)


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


class TopDown(nn.Module):
    def __init__(self, deeper: int, skip: int, width: int) -> None:
        super().__init__()
        self.narrow, self.lateral = _pointwise(deeper, width), _pointwise(skip, width)
        self.mix = conv_bn_relu(width, width)

    def forward(self, deeper: Tensor, skip: Tensor) -> Tensor:
        return self.mix((double(self.narrow(deeper)) + self.lateral(skip)).relu_())


class PortraitNet(DepthNetwork):
    """Its `maps` hold no distance. Shape and scale are predicted apart, and the focal length joins them."""

    def __init__(self, encoder: str = "mobilenetv3_large_100.ra_in1k", *, pretrained: bool) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, pretrained=pretrained)
        *skips, deepest = self.encoder.channels
        # The tilt and size of a face are properties of the whole head, so the coarsest level sees all of it.
        self.enter = _pointwise(deepest, WIDTHS[0])
        self.context = nn.Sequential(conv_bn_relu(WIDTHS[0], WIDTHS[0]), conv_bn_relu(WIDTHS[0], WIDTHS[0]))
        self.levels = nn.ModuleList(map(TopDown, WIDTHS, reversed(skips), WIDTHS[1:]))
        self.fine = Float32(nn.Sequential(nn.Conv2d(WIDTHS[3], 3 * 4 * 4, 3, padding=1), nn.PixelShuffle(4)))
        self.coarse = nn.Sequential(conv_bn_relu(WIDTHS[2], 48), Float32(nn.Conv2d(48, 2, 1)))
        with torch.no_grad():
            for head in (self.fine, self.coarse[1]):
                for parameter in head.parameters():
                    parameter.mul_(0.1)

    def forward(self, image: Tensor, focal: Tensor | float = 500.0) -> Tensor:
        """Metres from one pass, which takes every pixel of an image to be one person's. focal: pixels."""
        maps = self.maps(image)
        weight = functional.avg_pool2d(maps.face.sigmoid(), COARSE_STRIDE, ceil_mode=True) + 1e-9
        log_scale = maps.log_scale[:, : weight.shape[1], : weight.shape[2]]
        distance = focal * ((weight * log_scale).sum((1, 2)) / weight.sum((1, 2))).exp().view(-1, 1, 1, 1)
        return torch.maximum(distance + maps.relief[:, None], distance * NEAREST_SHARE)

    def maps(self, image: Tensor) -> PortraitMaps[Tensor]:
        """For images of any size. The coarse maps also cover the padding that this adds."""
        height, width = image.shape[-2:]
        maps = self.unpadded_maps(functional.pad(image, (0, -width % INPUT_STRIDE, 0, -height % INPUT_STRIDE)))
        return PortraitMaps(*(values[:, :height, :width] for values in maps))

    def unpadded_maps(self, image: Tensor) -> PortraitMaps[Tensor]:
        *skips, deepest = self.encoder(image)
        entered = self.enter(deepest)
        features = [entered + self.context(functional.relu(entered))]
        for level, skip in zip(self.levels, reversed(skips), strict=True):
            features.append(level(features[-1], skip))
        relief, person, face = self.fine(features[3]).unbind(1)
        centre, log_scale = self.coarse(features[2]).unbind(1)
        return PortraitMaps(
            relief=relief * RELIEF_UNIT,
            person=person,
            face=face,
            centre=centre + CENTRE_PRIOR,
            log_scale=log_scale + TYPICAL_LOG_SCALE,
        )
