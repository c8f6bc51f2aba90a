import zipfile
from pathlib import Path

import pytest
import torch

from portrait_depth.checkpoint import load_model, read_checkpoint, save_model
from portrait_depth.errors import InputError
from portrait_depth.model import build_model
from portrait_depth.spec import FORMAT, ModelSpec


@pytest.fixture(scope="module")
def model():
    spec = ModelSpec("leddepth", {"encoder": "test_resnet", "max_depth": 3.0}, (32, 32), 80.0)
    return build_model(spec, pretrained=False).eval()


@pytest.fixture
def path(model, tmp_path):
    save_model(model, tmp_path / "model.ckpt")
    return tmp_path / "model.ckpt"


def test_a_restored_model_predicts_the_same(model, path):
    image, intrinsics = torch.rand(1, 3, 40, 50), torch.eye(3)[None] * 90
    restored = load_model(path)
    assert restored.spec == model.spec
    assert torch.equal(restored.estimate(image, intrinsics), model.estimate(image, intrinsics))


@pytest.mark.parametrize("share", [0, 0.5, 0.9999])
def test_a_truncated_checkpoint_is_refused(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=r"model\.ckpt: truncated"):
        load_model(path)


def test_one_changed_weight_is_noticed(model, path):
    data = bytearray(path.read_bytes())
    data[data.index(model.network.head.layer[0].weight.detach().numpy().tobytes())] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize("content", [{"state_dict": {"weight": torch.ones(1)}}, torch.ones(1), {"portrait_depth": 1}])
def test_another_programs_checkpoint_is_refused(path, content):
    torch.save(content, path)
    with pytest.raises(InputError, match="not a portrait-depth checkpoint"):
        load_model(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_file_is_refused(path, compression):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("archive/zeros", bytes(100_000))
    with pytest.raises(InputError, match="not a portrait-depth checkpoint"):
        load_model(path)


def test_a_checkpoint_that_would_run_code_is_refused(path, tmp_path):
    class TouchesAFile:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save(read_checkpoint(path) | {"extra": TouchesAFile()}, path)
    with pytest.raises(InputError, match="could run code"):
        load_model(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda checkpoint: checkpoint["portrait_depth"].update(format=FORMAT + 1), "newer .* upgrade"),
        (lambda checkpoint: checkpoint["portrait_depth"]["spec"].pop("network"), "not a portrait-depth checkpoint"),
        (lambda checkpoint: checkpoint["state_dict"].popitem(), "weights do not fit"),
    ],
)
def test_a_checkpoint_that_this_release_cannot_rebuild_is_refused(path, change, message):
    checkpoint = read_checkpoint(path)
    change(checkpoint)
    torch.save(checkpoint, path)
    with pytest.raises(InputError, match=message):
        load_model(path)
