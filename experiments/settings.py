"""Hydra's composition, with each mistake turned into one line."""

import difflib
import re
from collections.abc import Sequence
from importlib import resources
from typing import Any

import hydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from portrait_depth.errors import InputError, unknown_name

CONFIG_MODULE = "experiments.conf"
# Taken as typed: Hydra's grammar would refuse accents and brackets, and read `2024` as a number.
PATH_SETTINGS = {"output_dir", "output", "input", "init", "checkpoint", "runs", "data.root"}


def compose(config_name: str, overrides: Sequence[str] = (), module: str = CONFIG_MODULE) -> DictConfig:
    """The settings of one command. Interpolations stay live; `plain` resolves them."""
    with hydra.initialize_config_module(module, version_base="1.3"):
        try:
            return hydra.compose(config_name, [_quote_path(override) for override in overrides])
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").rpartition("/")
            raise unknown_name(group, name, error.options or []) from error
        except OverrideParseException as error:
            raise InputError(f"cannot read '{error.override}': write a setting as name=value") from error
        except HydraException as error:
            if unknown := re.match(r"Could not override '(.+?)'", str(error)):
                choices = [override for override in overrides if override.partition("=")[0] in groups()]
                raise _unknown_setting(unknown[1], config_name, choices) from error
            raise InputError(str(error).splitlines()[0]) from error


def plain(settings: DictConfig) -> dict[str, Any]:
    """Resolved settings as built-in containers."""
    try:
        return OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        if re.search(r"Missing ?mandatory ?value", str(error), re.IGNORECASE):
            raise InputError(f"the setting {error.full_key} is required: add {error.full_key}=VALUE") from error
        raise InputError(f"setting {error.full_key}: {str(error).splitlines()[0]}") from error


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted names."""
    flat = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {f"{prefix}{key}": value}
    return flat


def groups(module: str = CONFIG_MODULE) -> dict[str, list[str]]:
    """Each config group with its choices."""
    folders = sorted((entry for entry in resources.files(module).iterdir() if entry.is_dir()), key=lambda f: f.name)
    choices = {
        folder.name: sorted(file.name.removesuffix(".yaml") for file in folder.iterdir() if file.name.endswith(".yaml"))
        for folder in folders
    }
    return {group: names for group, names in choices.items() if names}


def _quote_path(override: str) -> str:
    key, equals, value = override.partition("=")
    if not equals or key not in PATH_SETTINGS or value == "null" or value[:1] in "'\"":
        return override
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def _unknown_setting(key: str, config_name: str, choices: list[str]) -> InputError:
    choices = [choice for choice in choices if not choice.startswith(f"{key}=")]
    known: Any = OmegaConf.to_container(hydra.compose(config_name, choices))
    close = difflib.get_close_matches(key, [*flatten(known), *known], n=1)
    return InputError(f"unknown setting '{key}'; " + (f"did you mean {close[0]}?" if close else "--help lists them"))
