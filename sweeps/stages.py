"""Which trial comes next. A stage is one Optuna study: a search, or variants on seeds."""

import math
import re
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from experiments.reporting.estimates import sign
from sweeps.plan import Plan, SearchSpace, Variant
from sweeps.simplex import LEAST_DRAW, from_draws, to_draws
from sweeps.storage import Release, Storage

# One trial in this many survives the cut, which comes after this fraction of the epochs. An earlier cut loses the best
# mixes: those with little L1 start slowly.
REDUCTION = 4


def lease_name(study_name: str, number: int) -> str:
    return f"{study_name} trial {number}"


@dataclass(frozen=True)
class Claim:
    """A trial that this worker alone runs, until it calls `release` or dies."""

    trial: optuna.Trial
    release: Release
    resumed: bool


class Stage(ABC):
    """Call its methods during a turn of the storage.

    A trial's user attributes hold its `variant`, `seed`, `weights` and `folder`, and later how it ended.
    """

    name: str

    def __init__(self, plan: Plan, storage: Storage, study_name: str) -> None:
        self.plan = plan
        self._storage = storage
        self.study = optuna.create_study(
            storage=storage.database,
            study_name=study_name,
            direction="minimize" if sign(plan.settings["monitor"]) > 0 else "maximize",
            pruner=optuna.pruners.NopPruner(),
            load_if_exists=True,
        )

    @property
    def trials(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False)

    @property
    @abstractmethod
    def total(self) -> int:
        """How many trials it will have had in the end."""

    def claim(self) -> Claim | None:
        """A trial whose worker has died, under its old number and in its old folder, or else a new one."""
        trials = self.trials
        for lost in (trial for trial in trials if trial.state == TrialState.RUNNING):
            if release := self._lease(lost.number):
                database = self._storage.database
                study_id = database.get_study_id_from_name(self.study.study_name)
                trial_id = database.get_trial_id_from_study_id_trial_number(study_id, lost.number)
                return self._described(optuna.Trial(self.study, trial_id), release, resumed=True)
        if not any(trial.state == TrialState.WAITING for trial in trials):
            if len(trials) >= self.total:
                return None
            # One transaction, so that no kill leaves a trial that does not say what it is.
            self.study.enqueue_trial(*self._next(trials))
        trial = self.study.ask()
        return self._described(trial, self._lease(trial.number), resumed=False)

    def is_finished(self) -> bool:
        trials = self.trials
        return len(trials) >= self.total and all(trial.state.is_finished() for trial in trials)

    def _lease(self, number: int) -> Release | None:
        return self._storage.lock(lease_name(self.study.study_name, number))

    @abstractmethod
    def _next(self, trials: list[FrozenTrial]) -> tuple[dict[str, float], dict[str, Any]]:
        """The next trial's fixed parameters and its attributes."""

    def _described(self, trial: optuna.Trial, release: Release | None, *, resumed: bool) -> Claim:
        assert release
        return Claim(trial, release, resumed)


class Search(Stage):
    name = "search"

    def __init__(self, plan: Plan, storage: Storage, study_name: str, space: SearchSpace) -> None:
        super().__init__(plan, storage, study_name)
        self._space = space
        if space.prune:
            cut = math.ceil(plan.settings["trainer"]["max_epochs"] / REDUCTION)
            self.study.pruner = optuna.pruners.SuccessiveHalvingPruner(cut, REDUCTION)

    @property
    def total(self) -> int:
        return self._space.trials

    def _next(self, trials: list[FrozenTrial]) -> tuple[dict[str, float], dict[str, Any]]:
        number, starts = len(trials), self._space.starts
        attributes = {"variant": f"trial {number}", "seed": self.plan.settings["seed"], "folder": f"search/{number:03}"}
        return to_draws(starts[number]) if number < len(starts) else {}, attributes

    def _described(self, trial: optuna.Trial, release: Release | None, *, resumed: bool) -> Claim:
        # A sampler seeded once would draw the same points again after each restart, and on each worker.
        seed = zlib.crc32(f"{self.plan.settings['seed']} {trial.number}".encode())
        self.study.sampler = optuna.samplers.TPESampler(seed=seed)
        draws = {term: trial.suggest_float(term, LEAST_DRAW, 1) for term in self._space.terms}
        trial.set_user_attr("weights", from_draws(draws))
        return super()._described(trial, release, resumed=resumed)


class Grid(Stage):
    """Every variant on the first seed, then on the second: a study cut short is still a fair comparison."""

    name = "runs"

    def __init__(self, plan: Plan, storage: Storage, study_name: str) -> None:
        super().__init__(plan, storage, study_name)
        self.variants: dict[str, Variant] = dict(plan.variants)
        self._retried = {trial.number for trial in self.trials if plan.retry and trial.state == TrialState.FAIL}

    @property
    def total(self) -> int:
        trials = self.trials
        return len(trials) + len(self._missing(trials))

    def _next(self, trials: list[FrozenTrial]) -> tuple[dict[str, float], dict[str, Any]]:
        variant, seed = self._missing(trials)[0]
        slug = re.sub(r"[^A-Za-z0-9.]+", "_", variant)[:40]
        folder = f"runs/{len(trials):03}-{slug}-seed{seed}"
        return {}, {"variant": variant, "seed": seed, "weights": self.variants[variant].weights, "folder": folder}

    def _missing(self, trials: list[FrozenTrial]) -> list[tuple[str, int]]:
        tried = {(t.user_attrs["variant"], t.user_attrs["seed"]) for t in trials if t.number not in self._retried}
        return [
            (variant, seed) for seed in self.plan.seeds for variant in self.variants if (variant, seed) not in tried
        ]
