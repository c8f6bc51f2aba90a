"""The files that show a study without its storage: study.json, trials.csv and, after a search, retest.csv."""

from pathlib import Path

from optuna.trial import TrialState

from experiments.reporting.formats import csv_text
from experiments.reporting.outcome import VALIDATION, Outcome
from experiments.reporting.study_file import Study, Trial, write_study
from portrait_depth.atomic import replace_text
from portrait_depth.errors import InputError
from sweeps.stages import Stage

TRIALS, RETEST, BEST_LOSS = "trials.csv", "retest.csv", "best_loss.yaml"
STATES = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


def of_stage(stage: Stage) -> list[Trial]:
    return [
        Trial(
            trial.number,
            STATES.get(trial.state, "running"),
            trial.user_attrs["variant"],
            trial.user_attrs["seed"],
            trial.user_attrs.get("weights", {}),
            trial.value,
            trial.last_step or 0,
            trial.user_attrs.get("reason", ""),
            trial.user_attrs["folder"],
            Outcome(**trial.user_attrs.get("outcome", {})),
        )
        for trial in stage.trials
    ]


def check_unused(folder: Path) -> None:
    for path in (folder / name for name in (TRIALS, RETEST, BEST_LOSS, "run.json")):
        if path.exists():
            raise InputError(f"{folder} already holds {path.name}, which is no study's; choose another output_dir")


def write(folder: Path, study: Study) -> None:
    write_study(folder, study)
    replace_text(folder / TRIALS, _table(study.search or study.runs))
    if study.search and study.runs:
        replace_text(folder / RETEST, _table(study.runs))


def _table(trials: list[Trial]) -> str:
    terms = dict.fromkeys(term for trial in trials for term in trial.weights)
    rows = [
        {"number": trial.number, "state": trial.state, "variant": trial.variant, "seed": trial.seed}
        | {f"weight/{term}": trial.weights.get(term, 0.0) for term in terms}
        | {"monitor": trial.outcome.monitor, "value": trial.value, "epochs": trial.epochs}
        | {"seconds": trial.outcome.seconds, "reason": trial.reason, "folder": trial.folder}
        | {
            f"val/{key}" if name == VALIDATION else f"test/{name}/{key}": value
            for name, scores in trial.outcome.results.items()
            for key, value in scores.items()
        }
        for trial in trials
    ]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text([columns, *([row.get(column) for column in columns] for row in rows)])
