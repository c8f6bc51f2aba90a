import pytest
import timm
import torch

from portrait_depth.errors import InputError
from portrait_depth.networks import build_network
from portrait_depth.networks.encoder import ENCODERS, PYRAMID, Encoder

ENCODER_DECODERS = [
    "leddepth",
    "facedepth",
    "densedepth",
    "unet_simple",
    "bts",
    "lapdepth",
    "midas",
    "dpt",
    "cgan",
    "smp",
]
# Channels last and a fixed size; no map at stride 2; unpadded convolutions; a map at stride 1.
UNUSUAL = ["swin_s3_tiny_224", "test_convnext", "inception_v3", "dla46_c"]


@pytest.mark.parametrize("name", [*ENCODERS, *UNUSUAL])
@torch.no_grad()
def test_an_encoder_gives_the_pyramid_that_it_declares(name):
    encoder = Encoder(name, PYRAMID, pretrained=False)
    shapes = [
        (1, channels, 96 // stride, 128 // stride) for channels, stride in zip(encoder.channels, PYRAMID, strict=True)
    ]
    assert [level.shape for level in encoder(torch.rand(1, 3, 96, 128))] == shapes


def test_every_plain_name_has_published_weights():
    assert all(timm.models.get_pretrained_cfg(name).hf_hub_id for name in ENCODERS.values())


@pytest.mark.parametrize("encoder", ["densenet121", "efficientnet_b0", "test_convnext"])
@pytest.mark.parametrize("network", ENCODER_DECODERS)
@torch.no_grad()
def test_every_decoder_takes_every_family(network, encoder):
    narrow = {"cgan": {"width": 8}, "densedepth": {"width": 0.5}}.get(network, {})
    depth = build_network(network, {"encoder": encoder, **narrow}, pretrained=False)(torch.rand(2, 3, 21, 35))
    assert depth.shape == (2, 1, 21, 35)
    assert depth.isfinite().all()


@pytest.mark.parametrize("name", ["densenet121", "efficientnet_b0", "test_resnet"])
def test_layers_past_the_last_map_are_dropped(name):
    encoder = Encoder(name, (2, 4, 8, 16), pretrained=False)
    encoder(torch.rand(2, 3, 32, 32))[-1].sum().backward()
    assert all(parameter.grad is not None for parameter in encoder.parameters())


def test_the_input_is_normalised_as_the_weights_expect():
    encoder = Encoder("tf_efficientnet_b0.ap_in1k", pretrained=False)
    assert encoder.normalise(torch.ones(1, 3, 1, 1)).flatten().tolist() == [1, 1, 1]


@pytest.mark.parametrize("network", ENCODER_DECODERS)
def test_an_unknown_encoder_lists_the_names(network):
    with pytest.raises(InputError, match=r"unknown encoder 'resnet-18'; choose from: densenet121, .*resnet18"):
        build_network(network, {"encoder": "resnet-18"}, pretrained=False)


def test_a_backbone_with_no_pyramid_is_refused():
    with pytest.raises(InputError, match=r"strides \[16, 16, 16\]"):
        Encoder("test_vit", pretrained=False)


@pytest.mark.parametrize(("network", "encoder"), [("leddepth", "resnet18"), ("smp", "resnet18"), ("dpt", "test_vit")])
def test_a_failed_download_is_never_a_random_start(network, encoder, monkeypatch):
    def unreachable(*arguments, **keywords):
        raise ConnectionError("no route\nand more")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", unreachable)
    with pytest.raises(InputError, match=f"cannot download .*encoder '{encoder}': no route$"):
        build_network(network, {"encoder": encoder}, pretrained=True)


def test_a_backbone_with_no_weights_is_never_a_random_start():
    with pytest.raises(InputError, match="No pretrained weights exist"):
        Encoder("mobilenetv2_035", pretrained=True)
