import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from lightning_modules.pareto import shortest_combination, weigh_pareto


@pytest.mark.parametrize("seed", range(6))
def test_the_weights_match_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    gradients = rng.normal(0.7, 1, (4, 6)) * rng.uniform(0.5, 2, (4, 1))
    gram = gradients @ gradients.T
    simplex = {"bounds": [(0, 1)] * 4, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    best = minimize(lambda w: w @ gram @ w, np.full(4, 0.25), tol=1e-12, **simplex).x
    assert shortest_combination(gram * 1e-9) == pytest.approx(best, abs=1e-4)


def test_a_dataset_without_a_gradient_does_not_stop_the_step():
    assert shortest_combination(np.diag([0.0, 1, 3])) == pytest.approx([0, 0.75, 0.25])


def test_a_step_lowers_every_datasets_loss_where_equal_weights_do_not():
    def weigh(prediction, batch):
        assert len(batch["name"]) == len(prediction)
        return prediction.mean(), {"mean": prediction.mean().detach()}

    inputs, weights = torch.tensor([[10.0, 0], [-1, 1], [10, 0]]), torch.ones(2, requires_grad=True)
    batch = {"task": torch.tensor([0, 1, 0]), "name": ["a", "b", "c"]}
    total, terms = weigh_pareto(weigh, inputs @ weights, batch, [weights, torch.ones(1, requires_grad=True)])
    total.backward()
    assert (inputs @ weights.grad > 0).all() and not (inputs @ inputs[:2].mean(0) > 0).all()
    assert (terms["share_0"].item(), terms["share_1"].item()) == pytest.approx((12 / 122, 110 / 122))
    assert terms["mean"].item() == pytest.approx(total.item())
