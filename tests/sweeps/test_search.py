"""One real search, tracked by W&B offline, and all that is made of it."""

import functools
import json
import re
import shutil
import subprocess

import pytest
import wandb.util

from experiments import report, run
from experiments.reporting.study_file import read_study
from experiments.run_folder import RunFolder
from experiments.settings import compose, flatten, plain

SEARCH = ["sweep=loss_weights", "sweep.trials=9", "sweep.seeds=2", "budget.epochs=3", "wandb.mode=offline"]
TERMS = ("l1", "ssim", "gradient", "normal")


@pytest.fixture(scope="module")
def study(sweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "étude n° 1?"
    # A baseline that teaches nothing of distance, so that the winner is another trial.
    sweep(folder, *SEARCH, "sweep.baseline=normal only", "monitor=face/distance_pct")
    return folder


@pytest.fixture
def again(sweep, study, tmp_path):
    """Runs the command on a copy."""
    shutil.copytree(study, tmp_path / "copy", symlinks=True)
    return lambda *more: sweep(
        tmp_path / "copy", *SEARCH, "sweep.baseline=normal only", "monitor=face/distance_pct", *more
    )


def weights_of(row):
    return {term: float(row[f"weight/{term}"]) for term in TERMS}


@functools.cache
def logged(folder):
    """The records of a run, as `wandb sync` would upload them, by type."""
    assert len(list(folder.glob("wandb/offline-run-*"))) == 1
    # What `wandb leet inspect` runs, without a second of imports.
    lines = subprocess.check_output([wandb.util.get_core_path(), "leet", "inspect", "--json", folder / "wandb"])
    by_type = {}
    for record in map(json.loads, lines.splitlines()):
        by_type.setdefault(record["type"], []).append(record[record["type"]])
    return by_type


def test_each_trial_trains_its_own_point_of_the_simplex(study, rows):
    trials = rows(study)
    assert [row["number"] for row in trials] == list("012345678")
    assert weights_of(trials[0]) == {"l1": 0.28, "ssim": 0.22, "gradient": 0.30, "normal": 0.20}
    assert len({tuple(weights_of(row).values()) for row in trials}) == 9
    for row in trials:
        used = RunFolder(study / row["folder"]).record()["settings"]["loss"]["weights"]
        assert {term: used[term] for term in TERMS} == weights_of(row)
        assert sum(used.values()) == pytest.approx(1)


def test_the_objective_is_the_best_validation_score_and_the_test_set_stays_unseen(study, rows):
    for row in rows(study):
        scores = [float(epoch["val/face/distance_pct"]) for epoch in rows(study / row["folder"], "log.csv")]
        assert (float(row["value"]), int(row["epochs"])) == (min(scores), len(scores))
        assert RunFolder(study / row["folder"]).results() == {}


def test_a_trial_is_pruned_exactly_when_it_is_not_in_the_best_quarter_at_the_cut(study, rows):
    seen = []
    for row in rows(study):
        seen.append(float(rows(study / row["folder"], "log.csv")[0]["val/face/distance_pct"]))
        goes_on = seen[-1] <= sorted(seen)[max(1, len(seen) // 4) - 1]
        assert (row["state"], row["epochs"]) == (("complete", "3") if goes_on else ("pruned", "1"))
    assert {row["state"] for row in rows(study)} == {"complete", "pruned"}


def test_the_winner_and_the_baseline_are_tested_on_fresh_seeds_and_the_winner_is_a_loss(
    study, rows, arguments, tmp_path
):
    best = min((row for row in rows(study) if row["state"] == "complete"), key=lambda row: float(row["value"]))
    name, retest = f"winner (trial {best['number']})", rows(study, "retest.csv")
    assert [(row["variant"], row["seed"]) for row in retest] == [(v, s) for s in "12" for v in ("normal only", name)]

    settings = ["budget.epochs=3", "seed=1", "monitor=face/distance_pct", f"loss={study / 'best_loss.yaml'}"]
    config = compose("run", arguments(tmp_path, *settings))
    assert {term: plain(config)["loss"]["weights"][term] for term in TERMS} == weights_of(best)
    rerun = run.train(config).results()["synthetic"]["face/rmse"]
    assert rerun == pytest.approx(float(retest[1]["test/synthetic/face/rmse"]), rel=1e-3)


def test_a_finished_study_runs_nothing_again_and_more_trials_add_to_it(study, rows, again, capsys):
    assert again() == rows(study)
    assert "started" not in capsys.readouterr().err
    longer = again("sweep.trials=10", "wandb.mode=disabled")
    assert longer[:9] == rows(study)
    assert len({tuple(weights_of(row).values()) for row in longer}) == 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("sweep.terms=[l1,ssim]", "sweep.terms was"),
        ("budget.epochs=4", "budget.epochs was 3, and is now 4"),
        ("monitor=face/delta1", "monitor was face/distance_pct"),
        ("sweep.study=other", "holds a study named loss_weights"),
    ],
)
def test_a_changed_study_is_refused(study, again, rows, tmp_path, change, message):
    with pytest.raises(SystemExit, match=message):
        again(change)
    assert rows(tmp_path / "copy") == rows(study)


def test_a_newer_format_is_refused(again, tmp_path):
    path = tmp_path / "copy" / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(SystemExit, match="format 99 is newer"):
        again()


def test_each_trial_is_one_wandb_run_of_the_studys_group_with_its_checkpoint(study):
    record = read_study(study)
    runs = [logged(study / trial.folder) for trial in (*record.search, *record.runs)]
    assert {own["run"][0]["run_group"] for own in runs} == {f"loss_weights-{record.id}"}
    assert len({own["run"][0]["run_id"] for own in runs}) == 9 + 4
    for own in runs:
        assert [file["path"] for file in own["artifact"][0]["manifest"]["contents"]] == ["best.ckpt"]
        assert not own["exit"][0].get("exit_code")


def test_every_key_of_every_dashboard_panel_is_in_the_runs_that_it_shows(study, tmp_path):
    report.main(compose("report", [f"runs={study}", f"output_dir={tmp_path}"]))
    record, kinds = read_study(study), set()
    boards = json.loads((tmp_path / "dashboards.json").read_text())
    for board, trials in zip(boards, (record.search, record.runs), strict=True):
        view = board["spec"]["section"]
        known = set()
        for own in (logged(study / trial.folder) for trial in trials):
            [tag] = own["run"][0]["tags"]
            assert tag in json.dumps(view["runSets"][0]["filters"])
            known |= {f"config:{key}" for key in flatten(own["run"][0]["config"]["update"])}
            known |= {key.split(".")[0] for row in own["history"] for key in row["item"]}
            known |= {f"summary:{key}" for row in own["summary"] for key in row["update"]}
        for panel in (panel for section in view["panelBankConfig"]["sections"] for panel in section["panels"]):
            kinds.add(panel["viewType"])
            keys = panel_keys(panel)
            assert keys <= known and (keys or panel["viewType"] == "Run Comparer"), panel
    assert len(kinds) == 7


def panel_keys(panel):
    config = panel["config"]
    summary = "summary:" if panel["viewType"] in ("Bar Chart", "Parameter Importance") else ""
    keys = [summary + key for key in (*config.get("metrics", []), *filter(None, [config.get("targetKey")]))]
    keys += [*config.get("mediaKeys", []), *(column["accessor"] for column in config.get("columns", []))]
    keys += [config[axis] for axis in ("xAxis", "yAxis") if axis in config]
    keys += [f"config:{config['groupBy']}"] if "groupBy" in config else []
    return {key.replace(".value", "") for key in keys}


def test_the_page_shows_the_search_and_the_pictures(study):
    page = (study / "report" / "index.html").read_text()
    for text in ("Search trials", "Weight importance", "winner (trial", "Predictions on synthetic"):
        assert text in page
    assert len(re.findall("data:image/jpeg", page)) == 2 + 2 * 3
