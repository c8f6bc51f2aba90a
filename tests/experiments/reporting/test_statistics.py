import numpy as np
import pytest
from scipy import stats

from experiments.reporting.estimates import BASELINE, NOISE, best_variant, estimate
from experiments.reporting.intervals import difference_interval, mean_interval
from experiments.reporting.outcome import Outcome
from experiments.reporting.search_ranking import importances, ranked
from experiments.reporting.study_file import Trial

FIRST, SECOND = [5.1, 5.6, 4.9, 5.3], [6.0, 7.5, 6.4]


def test_intervals_are_students_and_welchs():
    mean, expected = mean_interval(FIRST), stats.ttest_1samp(FIRST, 0).confidence_interval()
    assert (mean.centre - mean.margin, mean.centre + mean.margin) == pytest.approx(expected)
    apart = difference_interval(FIRST, SECOND, comparisons=5)
    expected = stats.ttest_ind(FIRST, SECOND, equal_var=False).confidence_interval(0.99)
    assert (apart.centre - apart.margin, apart.centre + apart.margin) == pytest.approx(expected)


@pytest.mark.parametrize("picked", [False, True])
def test_equally_good_variants_seem_to_differ_in_at_most_one_study_of_twenty(picked):
    rng, misled = np.random.default_rng(0), 0
    for _ in range(300):
        scores = {str(v): [{"face/rmse": value} for value in rng.normal(size=3)] for v in range(11)}
        baseline = best_variant(scores, "face/rmse") if picked else "0"
        verdicts = {own.verdict for own in estimate(scores, "face/rmse", baseline, picked=picked).values()}
        misled += verdicts != {BASELINE, NOISE}
    assert misled <= 0.05 * 300


def trial(number, weights, value, epochs=9, monitor="face/shape_mm"):
    state = "complete" if epochs == 9 else "pruned"
    return Trial(number, state, "", 0, weights, value, epochs, "", "", Outcome(monitor=monitor))


def test_a_pruned_trial_ranks_below_those_that_went_further_and_higher_may_be_better():
    trials = [trial(n, {}, v, epochs, "face/r2") for n, (v, epochs) in enumerate([(9, 1), (2, 9), (5, 3), (3, 9)])]
    assert [own.number for own in ranked(trials)] == [3, 1, 2, 0]


def test_importance_finds_the_one_weight_that_matters():
    points = np.random.default_rng(0).dirichlet(np.ones(4), 40)
    trials = [trial(n, dict(zip("abcd", p.tolist(), strict=True)), 9 - 4 * p[2]) for n, p in enumerate(points)]
    first, *others = importances(trials)
    assert (first.term, first.trend) == ("c", "more is better")
    assert first.share > 2 * max(other.share for other in others)
    assert importances(trials[:5]) == []
