"""The model that comes with the package."""

from pathlib import Path

SHIPPED = "portrait"


def model_file(name: str | Path) -> Path:
    """The file that a user means by `name`, which is a path or the shipped model's name."""
    return Path(__file__).with_name(f"{SHIPPED}.onnx") if str(name) == SHIPPED else Path(name).expanduser()
