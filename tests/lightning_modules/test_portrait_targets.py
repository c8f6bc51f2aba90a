import math

import pytest
import torch

from lightning_modules.portrait_targets import portrait_targets


def scene():
    """Two square faces with bodies below them, at 1 m and 2 m, before a wall at 4 m. The focal length is 160."""
    depth, figure = torch.full((1, 1, 96, 96), 4.0), torch.full((1, 1, 96, 96), -1, dtype=torch.int8)
    face = torch.zeros(1, 1, 96, 96, dtype=torch.bool)
    for number, (left, side, distance) in enumerate([(8, 24, 1.0), (64, 8, 2.0)]):
        columns = slice(left, left + side)
        figure[..., 16:, columns], depth[..., 16:, columns] = number, distance + 0.1
        face[..., 16 : 16 + side, columns], depth[..., 16 : 16 + side, columns] = True, distance
    intrinsics = torch.tensor([[[160.0, 0, 47.5], [0, 160, 47.5], [0, 0, 1]]])
    return {"depth": depth, "valid": depth > 0, "face": face, "figure": figure, "intrinsics": intrinsics}


def test_each_person_is_measured_from_their_own_face():
    targets = portrait_targets(scene())
    assert targets.distance[0, 0, 90, [10, 66, 50]].tolist() == pytest.approx([1, 2, 0])
    assert targets.log_scale[0, 0, [3, 2], [2, 8]].tolist() == pytest.approx([math.log(1 / 160), math.log(2 / 160)])
    assert (targets.centre[0, 0] > 0.999).nonzero().tolist() == [[2, 8], [3, 2]]
    # The small face counts as much as the large one.
    weight = targets.scale_weight[0, 0]
    assert weight[:, :6].sum() == pytest.approx(weight[:, 6:].sum().item())


def test_a_person_whose_face_is_hidden_is_a_person_but_is_not_measured():
    batch = scene()
    batch["face"][..., 64:] = False
    targets = portrait_targets(batch)
    assert targets.person[0, 0, 90, 66] and not targets.measured[0, 0, 90, 66]
    assert targets.centre[0, 0, 2, 8] < 1e-3 and targets.scale_weight[0, 0, :, 6:].sum() == 0


def test_without_labels_a_person_is_what_lies_near_the_face():
    batch = scene()
    expected = batch.pop("figure") == 0
    batch["face"][..., 64:] = False
    assert torch.equal(portrait_targets(batch).person, expected)
