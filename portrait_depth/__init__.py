"""What a trained model needs to run: cameras, files, networks and checkpoints.

from portrait_depth import DepthEstimator
depth = DepthEstimator()("photo.jpg").depth
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from portrait_depth.estimator import DepthEstimator

__all__ = ["DepthEstimator"]


def __getattr__(name: str) -> object:
    """Every command imports this package, and most have no use for OpenCV or ONNX Runtime."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from portrait_depth.estimator import DepthEstimator

    return DepthEstimator
