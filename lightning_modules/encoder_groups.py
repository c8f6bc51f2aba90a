"""Optimiser groups for recipes that treat the encoder apart."""

from typing import Any

from lightning_modules.base import DepthModule


def encoder_groups(module: DepthModule, **encoder_options: float) -> list[dict[str, Any]]:
    """Everything else, the loss's own parameters included, and then the encoder with `encoder_options`."""
    encoder = list(module.model.network.get_submodule("encoder").parameters())
    taken = set(encoder)
    rest = [parameter for parameter in module.parameters() if parameter not in taken]
    return [{"params": rest}, {"params": encoder, **encoder_options}]
