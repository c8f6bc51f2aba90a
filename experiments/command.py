"""The entry that every command shares."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence

from omegaconf import DictConfig, OmegaConf

from experiments.settings import CONFIG_MODULE, compose, groups
from portrait_depth.errors import InputError

INTERRUPTED = 130


def launch(
    main: Callable[[DictConfig], object],
    config_name: str,
    description: str | None,
    *,
    module: str = CONFIG_MODULE,
    arguments: Sequence[str] | None = None,
) -> None:
    """Runs `main` on `<config_name>.yaml` with the command line's overrides.

    Bad input and a failing disk end in one line and status 1. `main` imports its heavy libraries itself, so that
    `--help` and a mistyped setting answer at once.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables hold signs such as ±, which not every terminal's encoding has.
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(description=description, add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    options, unknown = parser.parse_known_intermixed_args(arguments)
    try:
        if unknown:
            raise InputError(f"unknown option {unknown[0]}: write a setting as name=value; sweeps.run runs many")
        settings = compose(config_name, options.overrides, module)
        if options.help:
            print(_help(description, settings, module))
        else:
            main(settings)
    except (InputError, OSError) as error:
        sys.exit("error: " + " ".join(str(error).splitlines()))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _help(description: str | None, settings: DictConfig, module: str) -> str:
    choices = [
        f"  {group}={'|'.join(names)}" for group, names in (groups() | groups(module)).items() if group in settings
    ]
    return "\n".join([description or "", "", *choices, "", "Settings (change one with name=value):", ""]) + (
        "\n" + OmegaConf.to_yaml(settings)
    )
