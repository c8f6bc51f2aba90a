"""What a loss term is given, and how it joins the registry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from torch import Tensor, nn


@dataclass(frozen=True)
class Comparison:
    """Maps are (B, 1, H, W) float32. Wherever `weight` is 0 the four value maps hold a constant, never the data.

    prediction, target: in the loss's space, which is metres or max_depth / metres.
    predicted_depth, true_depth: always metres.
    weight: how much each pixel counts.
    """

    prediction: Tensor
    target: Tensor
    predicted_depth: Tensor
    true_depth: Tensor
    weight: Tensor
    image: Tensor
    intrinsics: Tensor
    max_depth: float

    @property
    def error(self) -> Tensor:
        return self.prediction - self.target

    @property
    def log_error(self) -> Tensor:
        return (self.predicted_depth / self.true_depth).log()


#: Each is a module whose constructor takes its options, and whose forward maps a Comparison to a scalar.
TERMS: dict[str, type[nn.Module]] = {}

Term = TypeVar("Term", bound=type[nn.Module])


def register(name: str) -> Callable[[Term], Term]:
    def add(term: Term) -> Term:
        TERMS[name] = term
        return term

    return add
