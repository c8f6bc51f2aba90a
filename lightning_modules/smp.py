"""The recipe for decoders of segmentation-models-pytorch. They have no depth paper, so it is LedDepth's."""

from lightning_modules.leddepth import LedDepthModule


class SmpModule(LedDepthModule):
    """With the same schedule and loss, a comparison with LedDepth is one of decoders."""
