"""The loss registry, and the weighted mix of its terms that every model trains on."""

# Importing a module registers its terms.
from lightning_modules.losses import adversarial, gradients, invariant, perceptual, pointwise, sampled, windowed  # noqa: F401
from lightning_modules.losses.term import TERMS
from lightning_modules.losses.weighted import WeightedLoss

__all__ = ["TERMS", "WeightedLoss"]
