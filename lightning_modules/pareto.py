"""Pareto-optimal weighting of the datasets in a batch (Sener and Koltun 2018, as MiDaS uses it)."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from portrait_depth.sample import Batch

Weigh = Callable[[Tensor, Batch], tuple[Tensor, dict[str, Tensor]]]


def weigh_pareto(
    weigh: Weigh, prediction: Tensor, batch: Batch, parameters: Iterable[Tensor]
) -> tuple[Tensor, dict[str, Tensor]]:
    """The sum of each dataset's loss times the weight that makes a step along its gradient lower every one of them.

    It costs one more backward pass for each dataset. The terms gain `share_<n>`, the weight of dataset n.
    """
    tasks = batch["task"].unique().tolist()
    rows = [batch["task"] == task for task in tasks]
    losses, terms = zip(*(weigh(prediction[chosen], _select(batch, chosen)) for chosen in rows), strict=True)
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    gradients = torch.stack([_gradient(loss, trained) for loss in losses])
    with torch.autocast(prediction.device.type, enabled=False):
        gram = gradients @ gradients.T
    weights = prediction.new_tensor(shortest_combination(gram.cpu().numpy().astype(float)))
    combined = {name: weights @ torch.stack([found[name] for found in terms]) for name in terms[0]}
    shares = {f"share_{task}": weight for task, weight in zip(tasks, weights, strict=True)}
    return (weights * torch.stack(losses)).sum(), combined | shares


def shortest_combination(gram: np.ndarray) -> np.ndarray:
    """The w >= 0, summing to 1, that minimises w' G w, for the (K, K) inner products G of the gradients.

    A dataset without a gradient, as when its frames have no depth, would take all the weight and stop the step, so it
    gets none.
    """
    active = np.diag(gram) > 0
    if not np.isfinite(gram).all() or not active.any():
        return np.full(len(gram), 1 / len(gram))
    values, vectors = np.linalg.eigh(gram[active][:, active] / gram.max())
    root = np.sqrt(values.clip(0))[:, None] * vectors.T
    # Minimising |root v|^2 + (sum(v) - 1)^2 over v >= 0 gives a multiple of the answer.
    solution, _ = nnls(np.vstack([root, np.ones(len(root))]), np.append(np.zeros(len(root)), 1))
    weights = np.zeros(len(gram))
    weights[active] = solution / solution.sum()
    return weights


def _gradient(loss: Tensor, parameters: list[Tensor]) -> Tensor:
    parts = torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def _select(values: Any, chosen: Tensor) -> Any:
    if isinstance(values, dict):
        return {key: _select(value, chosen) for key, value in values.items()}
    if isinstance(values, list):
        return [value for value, keep in zip(values, chosen.tolist(), strict=True) if keep]
    return values[chosen]
