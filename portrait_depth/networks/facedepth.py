"""FaceDepth (Khan 2023) as its authors released it: DenseDepth's blocks, six of them, on MobileNetV2."""

from portrait_depth.networks.densedepth import SkipDecoder
from portrait_depth.networks.encoder import Encoder

WIDTHS = (768, 384, 384, 192, 96, 96, 48)
STRIDES = (2, 4, 8, 16, 32, 32, 32)
MOBILENET_LAYERS = {
    "blocks.0": 16,
    "blocks.1": 24,
    "blocks.2": 32,
    "blocks.3": 64,
    "blocks.5": 160,
    "blocks.6": 320,
    "bn2": 1280,
}


class FaceDepth(SkipDecoder):
    """Any other encoder gives its last map for all three at stride 32."""

    def __init__(
        self,
        encoder: str = "mobilenet_v2",
        max_depth: float = 10.0,
        start_depth: float | None = None,
        *,
        pretrained: bool,
    ) -> None:
        taps = [
            {"module": layer, "num_chs": channels, "reduction": stride}
            for (layer, channels), stride in zip(MOBILENET_LAYERS.items(), STRIDES, strict=True)
        ]
        pyramid = Encoder(encoder, STRIDES, pretrained=pretrained, taps=taps if encoder == "mobilenet_v2" else ())
        super().__init__(pyramid, WIDTHS, max_depth, start_depth)
