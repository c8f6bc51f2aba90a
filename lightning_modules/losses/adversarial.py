"""The conditional GAN loss, with its discriminator."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.losses.masking import mean
from lightning_modules.losses.term import Comparison, check_count, register


def patch_discriminator(width: int) -> nn.Sequential:
    """pix2pix's: (B, 4, H, W) photo and depth to one logit of "real" for each 70x70 patch."""
    layers: list[nn.Module] = [nn.Conv2d(4, width, 4, stride=2, padding=2), nn.LeakyReLU(0.2)]
    for stride in (2, 2, 1):
        convolution = nn.Conv2d(width, 2 * width, 4, stride=stride, padding=2, bias=False)
        width *= 2
        layers += [convolution, nn.GroupNorm(width, width), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(width, 1, 4, padding=2))


@register("adversarial")
class Adversarial(nn.Module):
    """The value is the generator's loss, -log D(photo, prediction).

    Its backward pass also gives the discriminator the gradient of its own loss, -log D(photo, truth) -
    log(1 - D(photo, prediction)), and neither network feels the other's. One optimiser therefore steps both, and the
    term mixes with any other.
    """

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        check_count("width", width)
        self.discriminator = patch_discriminator(width)

    def forward(self, pair: Comparison) -> Tensor:
        # Holes are 0 in both, so that they do not give the truth away.
        photo = (2 * pair.image - 1) * pair.weight.sign()
        fake, real = (torch.cat([photo, depth.log()], dim=1) for depth in (pair.predicted_depth, pair.true_depth))
        frozen = {name: parameter.detach() for name, parameter in self.discriminator.named_parameters()}
        verdict = torch.func.functional_call(self.discriminator, frozen, (fake,))
        weight = functional.adaptive_avg_pool2d(pair.weight, verdict.shape[-2:])
        mistakes = functional.softplus(-self.discriminator(real)) + functional.softplus(
            self.discriminator(fake.detach())
        )
        own = mean(mistakes, weight)
        return mean(functional.softplus(-verdict), weight) + (own - own.detach())
