"""Folders of `experiments.run` and `experiments.evaluate`, grouped into variants by their settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from experiments.reporting.comparison import Comparison, Run
from experiments.reporting.labels import Description, describe_weights, label_apart
from experiments.reporting.outcome import VALIDATION, Outcome, read_outcome
from experiments.run_folder import FREE_SETTINGS, RunFolder
from experiments.settings import flatten
from portrait_depth.errors import InputError

# These decide how a model is scored, not what it learns.
SCORING = ("seed", "data.seed", "test", "data.split", "metrics.", "sweep.")
# These decide how frames reach a network, not which ones are scored. Rendered frames take the network's own size.
FEEDING = ("seed", "batch_size", "image_size", "augment", "workers", "cache_", "height", "width", "_target_")


@dataclass(frozen=True)
class _Found:
    folder: RunFolder
    name: str
    outcome: Outcome
    model: Description
    seed: int | None
    datasets: dict[str, Description]


def compare_folders(folders: dict[str, RunFolder]) -> Comparison:
    """folders: by the name to show."""
    found = [_read(folder, name) for name, folder in folders.items() if folder.metrics.exists()]
    variants = label_apart([run.model for run in found], always=("trained on", "budget"))
    labels = iter(label_apart([dataset for run in found for dataset in run.datasets.values()]))
    runs = [
        Run(run.folder, run.name, variant, run.seed, run.outcome, {name: next(labels) for name in run.datasets})
        for run, variant in zip(found, variants, strict=True)
    ]
    notes = [f"{name} has not finished, and is left out." for name, f in folders.items() if not f.metrics.exists()]
    first: dict[tuple[str, int | None, str], str] = {}
    for run in runs:
        for dataset in run.datasets.values():
            if (earlier := first.setdefault((run.variant, run.seed, dataset), run.name)) != run.name:
                notes.append(f"{run.name} repeats {earlier} on {dataset}, and is not counted again.")
    return Comparison("Runs", runs, notes=notes)


def _read(folder: RunFolder, name: str) -> _Found:
    try:
        settings, outcome = folder.record()["settings"], read_outcome(folder)
        model, seed = _trained(settings) if "model" in settings else _evaluated(settings)
        datasets = {test: describe_dataset(test, settings) for test in outcome.results}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder.path}: its run.json, metrics.json or log.csv is damaged") from error
    return _Found(folder, name, outcome, model, seed, datasets)


def _trained(settings: dict[str, Any]) -> tuple[Description, int | None]:
    """Causes come before their effects, such as a budget's rate before the module's, so that labels name the cause."""
    rest = {key: value for key, value in flatten(settings).items() if not key.startswith(FREE_SETTINGS + SCORING)}
    summary = {
        "name": settings["model"]["network"],
        "trained on": settings["data"]["_target_"].rpartition(".")[2].removesuffix("DataModule").lower(),
        "budget": settings["budget"]["name"],
        "encoder": settings["model"].get("encoder"),
        "loss": describe_weights(settings["loss"].get("weights", {})),
    }
    return summary | {key: rest[key] for key in rest if key.startswith("budget.")} | rest, settings["seed"]


def _evaluated(settings: dict[str, Any]) -> tuple[Description, int | None]:
    """A checkpoint that still lies in its run's folder is that run's model, and so one seed of that run's variant."""
    if settings["published"]:
        return {"name": settings["published"]}, None
    checkpoint = Path(settings["checkpoint"]).expanduser()
    home = RunFolder(checkpoint.parent.parent)
    if checkpoint in (home.best, home.last) and home.record_file.exists():
        model, seed = _trained(home.record()["settings"])
        return model | ({"checkpoint": checkpoint.name} if checkpoint == home.last else {}), seed
    return {"name": checkpoint.name, "folder": checkpoint.parent}, None


def describe_dataset(name: str, settings: dict[str, Any]) -> Description:
    data = {key: value for key, value in flatten(settings["data"]).items() if not key.startswith(FEEDING)}
    if name == VALIDATION:
        del data["split"]
    # A folder's last name is usually enough, and far shorter than its path.
    last = {"in": Path(str(data["root"])).name} if data.get("root") else {}
    return {"name": name} | last | data | ({"crop": crop} if (crop := settings["metrics"]["crop"]) else {})
