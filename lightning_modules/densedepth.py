"""DenseDepth's recipe (Alhashim and Wonka 2018)."""

from lightning_modules.base import DepthModule


class DenseDepthModule(DepthModule):
    """Adam at a constant rate."""
