"""What a stored model says about itself. Checkpoints and ONNX files share it."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from portrait_depth.errors import InputError, check_format
from portrait_depth.portrait_maps import INPUT_STRIDE

FORMAT = 1
HEADER = "portrait_depth"


@dataclass(frozen=True)
class ModelSpec:
    """Plain values that rebuild a model offline.

    options: the network's constructor keywords.
    image_size: (height, width) of the view that the network was trained on.
    canonical_focal: in pixels of that view. None makes the network predict metres whatever the camera.
    """

    network: str
    options: dict[str, Any]
    image_size: tuple[int, int]
    canonical_focal: float | None

    @property
    def finds_faces(self) -> bool:
        return self.network == "portrait"

    @property
    def close_side(self) -> int:
        """Pixels along the close views of a model that finds faces."""
        return -(-min(self.image_size) // INPUT_STRIDE) * INPUT_STRIDE

    def view(self, height: int, width: int) -> tuple[tuple[int, int], float]:
        """The (height, width) at which the network should see an image, and the factor on its focal length."""
        scale = min(self.image_size) / min(height, width)
        return (round(height * scale), round(width * scale)), scale


def header(spec: ModelSpec) -> dict[str, Any]:
    return {HEADER: {"format": FORMAT, "spec": asdict(spec)}}


def read_header(stored: object, path: Path) -> ModelSpec:
    match stored:
        case {"portrait_depth": {"format": int(version)}}:
            check_format(path, version, FORMAT)
    match stored:
        case {"portrait_depth": {"spec": dict(spec)}} if set(spec) == {field.name for field in fields(ModelSpec)}:
            return replace(ModelSpec(**spec), image_size=tuple(spec["image_size"]))
    raise foreign_model(path)


def foreign_model(path: Path) -> InputError:
    return InputError(f"{path}: not a portrait-depth checkpoint")
