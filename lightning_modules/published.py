"""The thesis's recipe for fine-tuning published weights."""

from lightning_modules.base import DepthModule


class PublishedModule(DepthModule):
    """Adam at one constant, low rate."""
