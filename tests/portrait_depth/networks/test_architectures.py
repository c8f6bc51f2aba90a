import math

import numpy as np
import pytest
import segmentation_models_pytorch as smp
import torch

from benchmarks.model_sizes import THESIS
from portrait_depth.errors import InputError
from portrait_depth.networks import build_network
from portrait_depth.networks.bts import planar_patches
from portrait_depth.networks.cost import gmac, latency_ms, parameter_count
from portrait_depth.networks.lapdepth import StandardisedConv, laplacian_pyramid
from portrait_depth.networks.layers import BoundedDepth, double


@pytest.mark.parametrize("row", [row for row in THESIS if row.matches], ids=lambda row: row.label)
def test_parameters_are_within_3_percent_of_the_thesis(row):
    with torch.device("meta"):
        network = build_network(row.network, row.options, pretrained=False)
    assert parameter_count(network) / 1e6 + row.classifier == pytest.approx(row.parameters, rel=0.03)


def test_planar_guidance_puts_each_patch_on_its_plane():
    planes = torch.tensor([[0.3, 0.6], [0.1, 0.7], [0.5, 0.2]]).view(1, 3, 1, 2)
    patches = planar_patches(planes, 4)[0, 0].numpy()
    u, v = np.meshgrid(*[[-3 / 8, -1 / 8, 1 / 8, 3 / 8]] * 2)
    for patch, (tilt, azimuth, distance) in zip(np.hsplit(patches, 2), planes[0, :, 0].T.tolist(), strict=True):
        theta, phi = tilt * math.pi / 3, azimuth * 2 * math.pi
        normal = [math.sin(theta) * math.cos(phi), math.sin(theta) * math.sin(phi), math.cos(theta)]
        np.testing.assert_allclose(np.dstack([u * patch, v * patch, patch]) @ normal, distance, rtol=1e-5)


def test_planar_guidance_has_no_pole():
    azimuths = torch.linspace(0, 1, 2000)
    depth = planar_patches(torch.stack([torch.ones(2000), azimuths, torch.ones(2000)]).view(1, 3, 1, -1), 8)
    assert 0 < depth.min() < depth.max() <= 20


def test_the_laplacian_pyramid_sums_back_to_the_image():
    image = torch.rand(1, 3, 32, 48)
    rebuilt = torch.nn.functional.avg_pool2d(image, 16)
    for detail in reversed(laplacian_pyramid(image, 4)):
        rebuilt = double(rebuilt) + detail
    torch.testing.assert_close(rebuilt, image)


@torch.no_grad()
def test_standardised_filters_have_no_mean_and_unit_variance():
    conv = StandardisedConv(4, 3)
    conv.weight.mul_(7).add_(2)
    filters = conv(torch.eye(36).view(36, 4, 3, 3))[..., 1, 1]
    torch.testing.assert_close(torch.var_mean(filters, 0, correction=0), (torch.ones(3), torch.zeros(3)))


def test_depth_starts_where_asked_and_stays_in_range():
    depth = BoundedDepth(4.0, 0.6)(torch.tensor([-1e4, 0, 1e4]))
    assert depth.tolist() == pytest.approx([0.001, 0.6, 4.0])
    with pytest.raises(InputError, match=r"start_depth \(5\) must lie between 0 and max_depth \(4\)"):
        BoundedDepth(4, 5)


@pytest.mark.parametrize("decoder", smp.MODEL_ARCHITECTURES_MAPPING)
@torch.no_grad()
def test_every_smp_decoder_takes_an_odd_size(decoder):
    network = build_network("smp", {"decoder": decoder, "encoder": "resnet10t"}, pretrained=False)
    with torch.autocast("cpu"):
        depth = network.eval()(torch.rand(1, 3, 21, 35))
    assert (depth.shape, depth.dtype) == ((1, 1, 21, 35), torch.float32)


@pytest.mark.parametrize(
    ("network", "options"),
    [
        ("smp", {"encoder": "swin_s3_tiny_224"}),
        ("smp", {"encoder": "test_vit", "decoder": "dpt"}),
        ("dpt", {"encoder": "vit_small_patch14_dinov2"}),
    ],
)
@torch.no_grad()
def test_transformers_take_an_odd_size(network, options):
    assert build_network(network, options, pretrained=False)(torch.rand(2, 3, 21, 35)).shape == (2, 1, 21, 35)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"decoder": "vnet"}, "choose from: deeplabv3, "), ({"decoder": "PAN", "encoder": "densenet121"}, "dilates")],
)
def test_a_wrong_smp_decoder_is_named(options, message):
    with pytest.raises(InputError, match=message):
        build_network("smp", options, pretrained=False)


@pytest.mark.parametrize(("network", "width"), [("densedepth", 0.01), ("cgan", 12)])
def test_an_impossible_width_is_named(network, width):
    with pytest.raises(InputError, match=f"width.*{width}"):
        build_network(network, {"encoder": "test_resnet", "width": width}, pretrained=False)


@pytest.mark.parametrize("bias", [-300, 300])
def test_densedepth_can_return_from_a_wild_output(bias):
    network = build_network("densedepth", {"encoder": "test_resnet"}, pretrained=False)
    torch.nn.init.constant_(network.head.layer.bias, bias)
    network(torch.rand(2, 3, 32, 32)).log().mean().backward()
    assert network.head.layer.bias.grad > 1e-6


def test_cost_of_a_known_network():
    network = torch.nn.Conv2d(3, 10, 3, padding=1)
    assert parameter_count(network) == 3 * 10 * 9 + 10
    assert gmac(network, (20, 30)) == pytest.approx(20 * 30 * 3 * 10 * 9 / 1e9)
    assert latency_ms(network, (20, 30)) > 0


def test_leddepth_in_the_published_order_has_the_published_arithmetic():
    network = build_network("leddepth", {"reordered": False}, pretrained=False)
    assert 100 * gmac(network, (32, 96)) == pytest.approx(25.0, abs=0.05)


@pytest.mark.parametrize(("network", "options"), [("bts", {}), ("cgan", {"width": 8})])
def test_an_onnx_file_has_free_sizes(network, options):
    """The networks that crop or index by size. The others only halve and double."""
    runtime = pytest.importorskip("onnxruntime")
    model = build_network(network, {"encoder": "test_resnet", **options}, pretrained=False).eval()
    free = {0: "batch", 2: "height", 3: "width"}
    program = torch.onnx.export(model, (torch.rand(2, 3, 300, 330),), dynamic_shapes=(free,), optimize=False)
    session = runtime.InferenceSession(program.model_proto.SerializeToString())
    for image in (torch.rand(1, 3, 100, 70), torch.rand(3, 3, 32, 64)):
        np.testing.assert_allclose(session.run(None, {"image": image.numpy()})[0], model(image).detach(), rtol=1e-5)
