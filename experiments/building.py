"""From settings to the LightningModule, with its model and its loss."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from experiments.depth_range import PLACEHOLDERS
from experiments.settings import build
from lightning_modules.base import DepthModule
from portrait_depth.checkpoint import load_model
from portrait_depth.errors import InputError
from portrait_depth.model import ModelSpec, build_model

# Every other key of a model's file is a keyword of its network.
RECIPE_KEYS = {"network", "pretrained", "canonical_focal", "module", "augment", "paper", "quick"}


def model_spec(settings: dict[str, Any]) -> ModelSpec:
    model = settings["model"]
    options = {key: value for key, value in model.items() if key not in RECIPE_KEYS}
    return ModelSpec(model["network"], options, tuple(settings["data"]["image_size"]), model["canonical_focal"])


def check_same_network(settings: dict[str, Any], trained: ModelSpec, source: Path) -> None:
    wanted = model_spec(settings)
    if wanted.network != trained.network:
        raise InputError(
            f"{source} holds a {trained.network} network, not {wanted.network}; add model={trained.network}"
        )
    for key, value in wanted.options.items():
        if key not in PLACEHOLDERS and trained.options.get(key, value) != value:
            stored = trained.options[key]
            raise InputError(
                f"{source} was trained with {key} {stored}, not {value}; add model.{key}={json.dumps(stored)}"
            )


def build_module(settings: dict[str, Any], start: tuple[Path, ModelSpec] | None = None) -> DepthModule:
    """start: a checkpoint whose weights the model takes, and the spec that it holds."""
    torch.manual_seed(settings["seed"])
    spec, pretrained = model_spec(settings), settings["model"]["pretrained"]
    if start is None:
        try:
            model = build_model(spec, pretrained=pretrained)
        except TypeError as error:
            raise InputError(f"model settings: {error}") from error
    else:
        path, trained = start
        model = load_model(path, replace(spec, options=trained.options | spec.options)).train()
    loss = build(settings["loss"], relative=model.network.relative, pretrained=settings["budget"]["pretrained"])
    return build(settings["model"]["module"], model=model, loss=loss)
