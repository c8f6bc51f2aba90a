"""DPT (Ranftl, Bochkovskiy and Koltun 2021): a vision transformer's tokens reassembled into relative inverse depth."""

from segmentation_models_pytorch.decoders.dpt.decoder import DPTDecoder
from torch import Tensor, nn

from portrait_depth.networks.base import PaddedNetwork
from portrait_depth.networks.encoder import Encoder, create_backbone, is_plain_transformer, normaliser
from portrait_depth.networks.layers import resize
from portrait_depth.networks.midas import WIDTH, inverse_depth_head

TOKEN_STRIDE = 16
REASSEMBLED = (96, 192, 384, 768)


class TokenEncoder(nn.Module):
    """(map, class token) after each quarter of a transformer's blocks. A token spans 16 pixels, whatever its patch."""

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(name, pretrained=pretrained, num_classes=0, dynamic_img_size=True)
        self.normalise = normaliser(self.backbone)
        self.blocks = [len(self.backbone.blocks) * quarter // 4 - 1 for quarter in (1, 2, 3, 4)]
        self.channels = [self.backbone.embed_dim] * 4
        self.strides = [TOKEN_STRIDE] * 4

    def forward(self, image: Tensor) -> list[tuple[Tensor, Tensor | None]]:
        patch = self.backbone.patch_embed.feat_ratio()
        view = resize(self.normalise(image), *(side // TOKEN_STRIDE * patch for side in image.shape[-2:]))
        return self.backbone.forward_intermediates(
            view, indices=self.blocks, return_prefix_tokens=True, intermediates_only=True
        )


class DPT(PaddedNetwork):
    """The encoder is a plain vision transformer, or any feature pyramid."""

    relative = True

    def __init__(self, encoder: str = "vit_base_patch16_384.augreg_in21k_ft_in1k", *, pretrained: bool) -> None:
        super().__init__()
        self.tokens = is_plain_transformer(encoder)
        self.encoder = (TokenEncoder if self.tokens else Encoder)(encoder, pretrained=pretrained)
        class_token = self.tokens and self.encoder.backbone.num_prefix_tokens > 0
        self.decoder = DPTDecoder(
            self.encoder.channels,
            self.encoder.strides,
            class_token,
            "cat" if class_token else "ignore",
            REASSEMBLED,
            WIDTH,
        )
        self.head = inverse_depth_head()

    def predict(self, image: Tensor) -> Tensor:
        levels = self.encoder(image)
        maps, tokens = zip(*(level if self.tokens else (level, None) for level in levels), strict=True)
        return self.head(self.decoder(maps, tokens))
