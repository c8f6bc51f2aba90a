import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from benchmarks.consistency import doubling_error, size_spread
from portrait_depth import DepthEstimator
from portrait_depth.camera import centred_pinhole
from portrait_depth.checkpoint import load_model, save_model
from portrait_depth.errors import InputError
from portrait_depth.images import write_image
from portrait_depth.overlap import overlapped
from portrait_depth.weights import model_file


def test_a_generated_face_is_measured_in_metres(estimator, portrait):
    estimate = estimator(portrait.image, intrinsics=portrait.intrinsics)
    assert (estimate.depth.shape, estimate.depth.dtype, len(estimate.faces)) == ((480, 640), np.float32, 1)
    assert np.array_equal(np.isfinite(estimate.depth), estimate.person) and not estimate.person[0, 0]
    both = estimate.face & portrait.face
    assert both.sum() > 0.8 * (estimate.face | portrait.face).sum()
    depth, truth = estimate.depth[both], portrait.depth[both]
    ratio = np.median(depth / truth)
    assert ratio == pytest.approx(1, abs=0.12)
    assert np.abs(depth / ratio - truth).mean() < 0.75 * np.abs(truth - np.median(truth)).mean()


def test_distance_ignores_the_photos_size_and_follows_the_focal_length(estimator, portrait):
    assert size_spread(estimator, portrait.image, portrait.intrinsics) < 0.03
    assert doubling_error(estimator, portrait.image, portrait.intrinsics) < 0.03


def test_two_faces_each_get_their_distance(estimator, portrait):
    far = cv2.copyMakeBorder(cv2.resize(portrait.image, (320, 240)), 120, 120, 0, 0, cv2.BORDER_CONSTANT)
    estimate = estimator(np.hstack([far, portrait.image]), focal_px=2000)
    near, far = estimate.faces
    assert far.x < 320 < near.x and far.distance / near.distance == pytest.approx(2, rel=0.08)
    for face in (near, far):
        assert estimate.depth[round(face.y), round(face.x)] == pytest.approx(face.distance, abs=0.06)


@pytest.mark.parametrize("size", [(480, 640), (1, 1), (3, 5000), (2000, 2)])
def test_an_empty_photo_has_no_face_and_no_depth(estimator, size):
    estimate = estimator(np.full(size, 120, np.uint8))
    assert estimate.faces == [] and estimate.depth.shape == size and np.isnan(estimate.depth).all()


def test_real_rooms_and_streets_have_no_face(estimator, real_data):
    photos = [*real_data.glob("nyu/rgb/*"), *real_data.glob("kitti/rgb/*")]
    assert [estimator(photo).faces for photo in photos] == [[]] * 6


@pytest.mark.parametrize("form", ["turned.jpg", "alpha.png", "deep.png", "photo.webp", "PHOTO.HEIC"])
def test_every_format_gives_the_same_face(estimator, portrait, tmp_path, form):
    path, image, exif = tmp_path / form, Image.fromarray(portrait.image), Image.Exif()
    register_heif_opener()
    if form == "deep.png":
        cv2.imwrite(path, portrait.image[..., ::-1].astype(np.uint16) * 257)
    else:
        if form == "turned.jpg":
            image, exif[ExifTags.Base.Orientation] = image.transpose(Image.Transpose.ROTATE_90), 6
        image.convert("RGBA" if form == "alpha.png" else "RGB").save(path, exif=exif, quality=95)
    expected, actual = estimator(portrait.image), estimator(path)
    np.testing.assert_allclose(actual.depth[expected.face], expected.depth[expected.face], rtol=0.02)


def test_the_focal_length_is_the_given_one_then_exif_then_assumed(estimator, portrait, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 56
    Image.fromarray(portrait.image).save(path := tmp_path / "photo.jpg", exif=exif)
    camera = [[500, 0, 300], [0, 510, 200], [0, 0, 1]]
    estimates = [
        estimator(path, focal_px=700, intrinsics=camera),
        estimator(path, intrinsics=camera),
        estimator(path),
        estimator(portrait.image),
    ]
    assert [estimate.focal_source for estimate in estimates] == ["given", "given", "exif", "assumed"]
    # The diagonals are 800 pixels and 43.27 mm.
    assert [e.intrinsics[1, 1] for e in estimates] == pytest.approx([700, 510, 1035.4, 517.7], abs=0.1)
    assert estimates[0].intrinsics[0, 2] == 300


@pytest.mark.parametrize(
    ("photo", "options", "message"),
    [
        (np.zeros((48, 64, 3)), {}, "uint8 RGB, not .* float64"),
        (np.zeros((3, 48, 64), np.uint8), {}, r"not \(3, 48, 64\)"),
        (np.zeros((480, 640), np.uint8), {"focal_px": 26}, "26 cannot be in the pixels of a 640x480"),
        (np.zeros((48, 64), np.uint8), {"focal_px": float("nan")}, "nan cannot be"),
        (np.zeros((48, 64), np.uint8), {"intrinsics": centred_pinhole(60, 48, 64).T}, "must be the matrix"),
    ],
)
def test_a_wrong_argument_is_named(estimator, photo, options, message):
    with pytest.raises(InputError, match=message):
        estimator(photo, **options)


@pytest.mark.parametrize("size", [(48, 64), (301, 207), (30, 33)])
@torch.no_grad()
def test_a_checkpoint_predicts_what_evaluate_scores(untrained, portrait, size):
    image, camera = cv2.resize(portrait.image, size[::-1]), centred_pinhole(90, *size)
    batch = torch.from_numpy(image).permute(2, 0, 1)[None] / 255, torch.tensor(camera).float()[None]
    scored = load_model(untrained["leddepth"]).estimate(*batch)[0, 0].numpy()
    assert scored.std() > 0.01
    np.testing.assert_allclose(DepthEstimator(untrained["leddepth"])(image, focal_px=90).depth, scored, atol=1e-4)


def test_a_relative_model_never_gives_depth(untrained, portrait):
    estimate = DepthEstimator(untrained["midas"])(portrait.image)
    assert estimate.relative and estimate.values.shape == (480, 640)
    with pytest.raises(InputError, match="not metres"):
        _ = estimate.depth


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_the_shipped_file_is_the_same_model_on_torch(estimator, portrait, tmp_path, device):
    assert model_file("portrait").stat().st_size <= 12e6
    save_model(load_model("portrait"), tmp_path / "portrait.ckpt")
    expected, actual = (
        estimator(portrait.image),
        DepthEstimator(tmp_path / "portrait.ckpt", device=device)(portrait.image),
    )
    # A GPU multiplies in TF32.
    tolerance = 2e-4 if device == "cpu" else 5e-3
    np.testing.assert_allclose(actual.depth[expected.face], expected.depth[expected.face], atol=tolerance)


def test_prediction_imports_neither_torch_nor_lightning(portrait, tmp_path):
    write_image(tmp_path / "photo.jpg", portrait.image)
    code = f"""
import sys, experiments.prediction.batch
from portrait_depth import DepthEstimator
assert len(DepthEstimator()({str(tmp_path / "photo.jpg")!r}).faces) == 1
assert not {{"torch", "pytorch_lightning", "onnx"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_overlapped_work_keeps_its_order_and_reads_only_a_little_ahead():
    items = iter(range(1000))
    results = overlapped(str, items, 2)
    assert [next(results) for _ in range(3)] == ["0", "1", "2"] and next(items) < 10
