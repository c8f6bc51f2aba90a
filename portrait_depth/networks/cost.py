"""What a network costs: parameters, arithmetic and time."""

import statistics
import time

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def parameter_count(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def gmac(network: nn.Module, size: tuple[int, int]) -> float:
    """Billions of multiply-accumulates in the convolutions and matrix products of one (height, width) image.

    Leaves the network in evaluation mode.
    """
    # The counter does not see inside the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network.eval()(_image(network, size))
    return counter.get_total_flops() / 2e9


@torch.inference_mode()
def latency_ms(network: nn.Module, size: tuple[int, int], repeats: int = 5) -> float:
    """The median time for one (height, width) image after a warm-up, on the network's device and torch's threads.

    Leaves the network in evaluation mode.
    """
    image, seconds = _image(network.eval(), size), []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        network(image).cpu()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[1:])


def _image(network: nn.Module, size: tuple[int, int]) -> torch.Tensor:
    ramp = torch.linspace(0, 1, 3 * size[0] * size[1], device=next(network.parameters()).device)
    return ramp.view(1, *size, 3).permute(0, 3, 1, 2)
