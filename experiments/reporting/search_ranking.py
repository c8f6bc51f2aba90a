"""Which trials of a weight search did best, and which weights had to do with it."""

from dataclasses import dataclass

from experiments.reporting.estimates import NOISE, sign
from experiments.reporting.intervals import CONFIDENCE
from experiments.reporting.study_file import Trial

FEWEST_TRIALS = 8
# The share of trials whose weights are set against those of all.
GOOD_SHARE = 0.25


@dataclass(frozen=True)
class Importance:
    """share: the terms' shares add up to 1. trend: whether more of the term went with a better rank."""

    term: str
    share: float
    trend: str


def search_metric(trials: list[Trial]) -> str | None:
    return next((trial.outcome.monitor for trial in trials if trial.outcome.monitor), None)


def ranked(trials: list[Trial]) -> list[Trial]:
    """Complete and pruned trials, best first. A pruned trial's score compares only with those stopped as early."""
    direction = sign(search_metric(trials) or "")
    ended = [trial for trial in trials if trial.state in ("complete", "pruned") and trial.value is not None]
    return sorted(ended, key=lambda trial: (trial.state != "complete", -trial.epochs, direction * (trial.value or 0)))


def importances(trials: list[Trial]) -> list[Importance]:
    """Optuna's PED-ANOVA and Spearman's correlation, on ranks, so that pruned trials count. Empty for few trials.

    The study's own parameters would not do: they are draws that become weights only once they are normalised.
    """
    order = ranked(trials)
    if len(order) < FEWEST_TRIALS:
        return []
    import optuna
    from scipy.stats import spearmanr

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = dict.fromkeys(order[0].weights, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study()
    study.add_trials(
        optuna.trial.create_trial(params=trial.weights, distributions={**space}, value=rank)
        for rank, trial in enumerate(order)
    )
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=GOOD_SHARE)
    found = []
    for term, share in optuna.importance.get_param_importances(study, evaluator=evaluator).items():
        weights, trend = [trial.weights[term] for trial in order], NOISE
        if len(set(weights)) > 1:
            correlation, chance = spearmanr(weights, range(len(order)))
            if chance < (1 - CONFIDENCE) / len(space):
                trend = "more is better" if correlation < 0 else "less is better"
        found.append(Importance(term, share, trend))
    return found
