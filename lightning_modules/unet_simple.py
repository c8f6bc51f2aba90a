"""UNet-simple's recipe (Khan 2023)."""

from lightning_modules.base import DepthModule


class UNetSimpleModule(DepthModule):
    """Adam at a constant rate."""
