"""A study from its start, or from where it was left, to its report."""

import shlex

from omegaconf import OmegaConf
from optuna.trial import TrialState

from experiments.reporting.comparison import of_study
from experiments.reporting.console import print_summary
from experiments.reporting.labels import describe_weights
from experiments.reporting.writing import check_replaceable, write_report
from portrait_depth.atomic import replace_text
from portrait_depth.errors import InputError
from sweeps.plan import Plan, Variant
from sweeps.records import BEST_LOSS, TRIALS
from sweeps.stages import Stage
from sweeps.storage import open_storage
from sweeps.study import Study
from sweeps.worker import work


def conduct(plan: Plan, storage_url: str | None) -> None:
    report = plan.folder / "report"
    check_replaceable(report)
    with open_storage(storage_url, plan.folder) as storage:
        study = Study(plan, storage)
        if study.search:
            _finish(study, study.search)
            with study.turn():
                take_winner(study, study.search)
        _finish(study, study.grid)
        with study.turn():
            comparison = of_study(plan.folder, study.save())
            page = write_report([comparison], report)
    print_summary(comparison)
    print(f"Page: {page}", f"Trials: {plan.folder / TRIALS}", "\nNext:", sep="\n")
    if plan.search:
        model = plan.variants[plan.baseline].config.model.network
        print(f"  python -m experiments.run model={model} loss={shlex.quote(str(plan.folder / BEST_LOSS))}")
    print(f"  python -m experiments.report runs={shlex.quote(str(plan.folder))} publish=true")


def _finish(study: Study, stage: Stage) -> None:
    work(study, stage)
    if not any(trial.state == TrialState.COMPLETE for trial in stage.trials):
        raise InputError(f"no trial was completed; {study.plan.folder / TRIALS} gives each one's reason")


def take_winner(study: Study, search: Stage) -> None:
    """Saves the best trial's loss, and adds it to the variants that are retrained."""
    best, plan = search.study.best_trial, study.plan
    baseline = plan.variants[plan.baseline]
    weights = {term: weight for term, weight in best.user_attrs["weights"].items() if weight}
    winner = Variant(baseline.config, weights)
    heading = f"# The best weights of the search {plan.name}: those of trial {best.number}.\n"
    replace_text(plan.folder / BEST_LOSS, heading + OmegaConf.to_yaml(winner.weighted().loss))
    print(f"Trial {best.number} is the best on validation: {describe_weights(weights)}")
    if weights == baseline.weights:
        print(f"Those are the weights of the baseline, {plan.baseline}.")
    else:
        study.grid.variants[f"winner (trial {best.number})"] = winner
