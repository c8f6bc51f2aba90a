"""FaceDepth's recipe (Khan 2023)."""

from lightning_modules.base import DepthModule


class FaceDepthModule(DepthModule):
    """Adam at a constant rate."""
