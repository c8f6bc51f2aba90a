"""Small random models of the published classes, saved as their publishers save them."""

import json
import shutil

import pytest
import torch
from PIL import Image

from portrait_depth.checkpoint import load_model, save_model
from portrait_depth.errors import InputError
from portrait_depth.published import load_published

transformers = pytest.importorskip("transformers")

TRANSFORMER = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
DECODER = {"neck_hidden_sizes": [8, 8, 16, 16], "fusion_hidden_size": 8, "initializer_range": 0.2}
DPT = {**TRANSFORMER, **DECODER, "intermediate_size": 16, "image_size": 64, "backbone_out_indices": [0, 1, 2, 3]}


def depth_anything(**options):
    backbone = transformers.Dinov2Config(
        **TRANSFORMER, image_size=56, out_indices=[1, 2, 3, 4], reshape_hidden_states=False
    )
    config = transformers.DepthAnythingConfig(backbone_config=backbone, reassemble_hidden_size=16, **DECODER, **options)
    view = {"keep_aspect_ratio": True, "ensure_multiple_of": 14, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2] * 3}
    return config, transformers.DPTImageProcessor(size={"height": 56, "width": 56}, **view)


def dpt(**options):
    return transformers.DPTConfig(**DPT | options), transformers.DPTImageProcessor(size={"height": 64, "width": 64})


def hybrid_midas():
    backbone = transformers.BitConfig(
        layer_type="bottleneck",
        global_padding="same",
        embedding_dynamic_padding=True,
        depths=[1, 1, 1],
        hidden_sizes=[32, 32, 32],
        num_groups=2,
        embedding_size=8,
        out_features=["stage1", "stage2", "stage3"],
    )
    shapes = {"backbone_featmap_shape": [1, 32, 4, 4], "neck_hidden_sizes": [32, 32, 16, 16]}
    return dpt(is_hybrid=True, backbone_config=backbone, **shapes)


KINDS = {
    "depth_anything": depth_anything,
    "metric": lambda: depth_anything(depth_estimation_type="metric", max_depth=20),
    "dpt": dpt,
    "hybrid_midas": hybrid_midas,
}


def publish(kind, folder):
    torch.manual_seed(0)
    config, processor = KINDS[kind]()
    model = transformers.AutoModelForDepthEstimation.from_config(config).eval()
    # Keeps the final ReLU from hiding the output.
    last = model.head.head[-2] if config.model_type == "dpt" else model.head.conv3
    last.weight.data.abs_()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


@pytest.fixture
def photo():
    torch.manual_seed(0)
    smooth = torch.nn.functional.interpolate(torch.rand(1, 3, 5, 6), (90, 130), mode="bilinear")
    return (smooth * 255).round() / 255


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_the_output_is_the_publishers(kind, photo, tmp_path):
    theirs, processor = publish(kind, tmp_path)
    picture = Image.fromarray((photo[0].permute(1, 2, 0) * 255).round().byte().numpy())
    expected = theirs(**processor(picture, return_tensors="pt")).predicted_depth[:, None]
    expected = torch.nn.functional.interpolate(expected, (90, 130), mode="bilinear")
    model = load_published(str(tmp_path))
    assert model.network.relative == (kind != "metric")
    # Their processor rounds the resized image to 8 bits.
    assert (model(photo, torch.eye(3)[None]) - expected).abs().mean() < 0.05 * expected.std()
    with torch.autocast("cpu"):
        assert model.network(photo).dtype == torch.float32


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_a_checkpoint_outlives_its_source(kind, photo, tmp_path):
    publish(kind, tmp_path / "source")
    model = load_published(str(tmp_path / "source"))
    save_model(model, tmp_path / "model.ckpt")
    shutil.rmtree(tmp_path / "source")
    assert torch.equal(load_model(tmp_path / "model.ckpt").network(photo), model.network(photo))


def test_a_source_cannot_choose_code_to_run(tmp_path):
    publish("depth_anything", tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    for level in (config, config["backbone_config"]):
        level["attn_implementation"] = "not_an_attention"
    (tmp_path / "config.json").write_text(json.dumps(config))
    built = load_published(str(tmp_path)).network.model
    assert (built.config._attn_implementation, built.backbone.config._attn_implementation) == ("eager", "sdpa")


def test_missing_weights_are_never_a_random_start(tmp_path):
    model, _ = publish("dpt", tmp_path)
    model.save_pretrained(tmp_path, state_dict={k: v for k, v in model.state_dict().items() if "head" not in k})
    with pytest.raises(InputError, match=r"lacks 6 weights of a depth model, such as head\."):
        load_published(str(tmp_path))


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: no such model folder"):
        load_published(str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"config\.json"):
        load_published(str(tmp_path))
    transformers.GLPNConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="is a glpn model; supported types: depth_anything, dpt"):
        load_published(str(tmp_path))
