import json

import numpy as np
import onnx
import onnx_ir
import onnxruntime
import pytest
import torch

from experiments import export
from experiments.building import starting_point
from experiments.command import launch
from experiments.settings import compose, plain
from portrait_depth import DepthEstimator
from portrait_depth.checkpoint import load_model
from portrait_depth.errors import InputError
from portrait_depth.export import export_onnx
from portrait_depth.runtime import OnnxGraph
from portrait_depth.weights import model_file


def run(*arguments):
    launch(export.main, "export", None, arguments=list(arguments))


@pytest.fixture(scope="module")
def exported(untrained, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "modèle 1.onnx"
    run(f"checkpoint={untrained['leddepth']}", f"output={path}")
    return path


@torch.no_grad()
def test_one_file_gives_metres_at_any_batch_and_size(exported, untrained):
    assert list(exported.parent.iterdir()) == [exported] and b"site-packages" not in exported.read_bytes()
    onnx.checker.check_model(exported, full_check=True)
    image, focal = torch.rand(4, 3, 33, 130), torch.tensor([40.0, 60, 80, 100])
    [depth] = onnxruntime.InferenceSession(exported).run(["depth"], {"image": image.numpy(), "focal": focal.numpy()})
    expected = load_model(untrained["leddepth"]).network(image) * focal.view(4, 1, 1, 1) / 80
    np.testing.assert_allclose(depth, expected, atol=1e-4)


def test_the_estimator_gives_the_same_metres_from_either_file(exported, untrained, portrait):
    first, second = (DepthEstimator(path)(portrait.image).depth for path in (exported, untrained["leddepth"]))
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_the_file_rebuilds_the_torch_model(exported, untrained):
    rebuilt, original = load_model(exported), load_model(untrained["leddepth"])
    assert rebuilt.spec == original.spec
    torch.testing.assert_close(rebuilt.state_dict(), original.state_dict(), rtol=0, atol=0)


def test_a_relative_model_in_half_the_size(untrained, tmp_path, capsys):
    run(f"checkpoint={untrained['midas']}", f"output={tmp_path / 'midas.onnx'}", "half=true")
    assert "It is not metres" in capsys.readouterr().out and DepthEstimator(tmp_path / "midas.onnx").relative
    assert (tmp_path / "midas.onnx").stat().st_size < 0.55 * untrained["midas"].stat().st_size
    rebuilt, original = (load_model(path).state_dict() for path in (tmp_path / "midas.onnx", untrained["midas"]))
    torch.testing.assert_close(rebuilt, original, rtol=1e-3, atol=1e-7)


def test_the_shipped_model_exports_again_to_the_same_depth(estimator, portrait, tmp_path):
    run(f"output={tmp_path / 'again.onnx'}", "half=true")
    again, shipped = DepthEstimator(tmp_path / "again.onnx")(portrait.image), estimator(portrait.image)
    np.testing.assert_allclose(again.depth[shipped.face], shipped.depth[shipped.face], atol=1e-4)


def test_a_file_that_disagrees_replaces_nothing(exported, untrained, tmp_path, monkeypatch):
    class Off(OnnxGraph):
        def run(self, *arrays):
            return [values + 2e-4 for values in super().run(*arrays)]

    monkeypatch.setattr("portrait_depth.export.OnnxGraph", Off)
    monkeypatch.setattr("portrait_depth.export._trace", lambda _: onnx_ir.load(exported))
    (path := tmp_path / "model.onnx").write_text("old")
    with pytest.raises(InputError, match=r"differs from PyTorch by 0\.0002"):
        export_onnx(load_model(untrained["leddepth"]), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("load", [DepthEstimator, load_model])
def test_a_bad_onnx_file_is_named(exported, tmp_path, load):
    path, model = tmp_path / "bad.onnx", onnx.load(exported)
    with pytest.raises(InputError, match="no such file"):
        load(path)
    path.write_bytes(exported.read_bytes()[:50000])
    with pytest.raises(InputError, match="damaged, or not an ONNX file"):
        load(path)
    for metadata, message in (({}, "not a portrait-depth"), ({"portrait_depth": json.dumps({"format": 2})}, "newer")):
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        with pytest.raises(InputError, match=message):
            load(path)


@pytest.mark.parametrize(
    ("output", "message"), [("best.ckpt", "must end in .onnx"), (model_file("portrait"), "being read")]
)
def test_export_never_replaces_its_source(output, message):
    with pytest.raises(SystemExit, match=message):
        run(f"output={output}")


def test_init_takes_the_shipped_model_by_name():
    start = starting_point(plain(compose("run", ["model=portrait", "init=portrait"])))
    assert load_model(start.path).spec == start.spec == DepthEstimator().spec
