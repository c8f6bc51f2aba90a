"""MiDaS 2 (Ranftl et al. 2020): residual fusion of four encoder maps into relative inverse depth."""

from torch import Tensor, nn

from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import Encoder
from portrait_depth.networks.layers import Float32, double

WIDTH = 256


def inverse_depth_head() -> nn.Sequential:
    """From WIDTH channels at half size. The published final ReLU is left out: the output has a free shift anyway,
    and from a random start it can be zero everywhere."""
    return nn.Sequential(
        nn.Conv2d(WIDTH, WIDTH // 2, 3, padding=1),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Conv2d(WIDTH // 2, 32, 3, padding=1),
        nn.ReLU(inplace=True),
        Float32(nn.Conv2d(32, 1, 1)),
    )


class ResidualUnit(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(
            nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class MiDaS(PaddedNetwork):
    relative = True

    def __init__(self, encoder: str = "resnext101", *, pretrained: bool) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, pretrained=pretrained)
        self.project = nn.ModuleList(
            nn.Conv2d(inputs, WIDTH, 3, padding=1, bias=False) for inputs in self.encoder.channels
        )
        self.skips = nn.ModuleList(ResidualUnit() for _ in range(3))
        self.refine = nn.ModuleList(ResidualUnit() for _ in range(4))
        self.head = inverse_depth_head()

    def predict(self, image: Tensor) -> Tensor:
        maps = [project(level) for project, level in zip(self.project, self.encoder(image), strict=True)]
        features = double(self.refine[0](maps.pop()))
        for adapt, refine in zip(self.skips, self.refine[1:], strict=True):
            features = double(refine(features + adapt(maps.pop())))
        return self.head(features)
