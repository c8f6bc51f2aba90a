"""The tables of a comparison, in a form that every format can write."""

from dataclasses import dataclass, field

from experiments.reporting import estimates
from experiments.reporting.comparison import Comparison
from experiments.reporting.estimates import Estimate, best_variant, estimate
from experiments.reporting.intervals import Interval
from experiments.reporting.labels import describe_weights
from experiments.reporting.search_ranking import ranked, search_metric
from experiments.reporting.study_file import Cost, Trial
from experiments.results import ROWS

LEADING = ("shape_mm", "plane_shape_mm", "distance_pct", "normal_deg", "rmse", "abs_rel")
# The same for every model of a dataset.
OF_THE_DATA = ("plane_shape_mm", "frames")
MARKS = {estimates.BETTER: " ▲", estimates.WORSE: " ▼", estimates.NOISE: " ≈"}
LEGEND = (
    "Mean ± 95% confidence interval over seeds. Against the baseline: ▲ better, ▼ worse, ≈ within the seeds' noise "
    "(Welch's test at 95% for each column as a whole)."
)
ONE_SEED = "A figure with no interval is of one seed: whether it differs from another by more than noise is unknown."
ALIGNED = "† Aligned: fitted to each frame's truth by scale and shift, so not comparable with metric scores."


@dataclass(frozen=True)
class Cell:
    """value: what a column of numbers sorts by. tone: the verdict, where there is one."""

    text: str
    value: float | None = None
    tone: str = ""


@dataclass(frozen=True)
class Table:
    """detail: a page folds it away."""

    title: str
    headings: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    detail: bool = False

    def is_numeric(self, column: int) -> bool:
        return any(row[column].value is not None for row in self.rows)


EMPTY = Cell("-")


def metric_label(metric: str) -> str:
    region, _, score = metric.partition("/")
    return f"{region.capitalize()}: {_score_label(score)}"


def estimates_of(comparison: Comparison, dataset: str, metric: str, lead: str) -> dict[str, Estimate]:
    """lead: the metric by which the best variant is picked where no baseline is named."""
    scores = comparison.scores(dataset)
    baseline = comparison.baseline or best_variant(scores, lead)
    return estimate(scores, metric, baseline, picked=comparison.baseline is None)


def build_tables(comparison: Comparison, metric: str | None = None) -> list[Table]:
    leads = {dataset: comparison.lead_metric(dataset, metric) for dataset in comparison.datasets}
    tables = [_across_datasets(comparison, leads)] if len(leads) > 1 else []
    tables += [_summary(comparison, dataset, lead) for dataset, lead in leads.items()]
    if comparison.study and comparison.study.search:
        tables.append(_search(comparison.study.search))
    for dataset, lead in leads.items():
        keys = (key for seeds in comparison.scores(dataset).values() for key in seeds[0])
        tables += [
            _region(comparison, dataset, region, lead) for region in dict.fromkeys(k.split("/")[0] for k in keys)
        ]
    return [*tables, _folders(comparison)]


def _across_datasets(comparison: Comparison, leads: dict[str, str]) -> Table:
    columns = {
        f"{dataset}. {metric_label(lead)}": _score_column(comparison, dataset, lead, lead)
        for dataset, lead in leads.items()
    }
    return _table("Across datasets", comparison.variants, columns)


def _summary(comparison: Comparison, dataset: str, lead: str) -> Table:
    region, _, first = lead.partition("/")
    leading = estimates_of(comparison, dataset, lead, lead)
    variants = [variant for variant in comparison.variants if variant in leading or variant in comparison.failures]
    runs = comparison.study.runs if comparison.study else []
    columns = {
        "Seeds": {variant: _seeds(leading.get(variant), comparison.failures.get(variant)) for variant in variants},
        _score_label(first): _score_column(comparison, dataset, lead, lead),
        "Against the baseline": {variant: _against(own, first) for variant, own in leading.items()},
    }
    for score in LEADING:
        columns.setdefault(_score_label(score), _score_column(comparison, dataset, f"{region}/{score}", lead))
    columns["Weights"] = {trial.variant: Cell(describe_weights(trial.weights)) for trial in runs if trial.weights}
    costs = {variant: cost for variant, cost in comparison.costs.items() if variant in variants}
    notes = [f"{variant} failed on {reason}" for variant, reasons in comparison.failures.items() for reason in reasons]
    if costs_differ(costs):
        columns |= _cost_columns(costs)
        notes.append(f"Latency is of one image on {' or '.join(sorted({cost.device for cost in costs.values()}))}.")
    return _table(f"{dataset}, {region} region", variants, columns, notes)


def costs_differ(costs: dict[str, Cost]) -> bool:
    return len({(cost.parameters, cost.gmac) for cost in costs.values()}) > 1


def _region(comparison: Comparison, dataset: str, region: str, lead: str) -> Table:
    columns = {_score_label(score): _score_column(comparison, dataset, f"{region}/{score}", lead) for score in ROWS}
    return _table(f"{dataset}, {region} region: every score", list(comparison.scores(dataset)), columns, detail=True)


def _search(trials: list[Trial]) -> Table:
    terms = list(next((trial.weights for trial in trials if trial.weights), {}))
    monitor = search_metric(trials)
    best_first = ranked(trials)
    rows = [
        [
            Cell(trial.variant),
            Cell(f"{trial.state}: {trial.reason}" if trial.reason else trial.state),
            _number(trial.epochs, "d"),
            *(_number(trial.weights.get(term), ".3f") for term in terms),
            _number(trial.value, ".4g"),
        ]
        for trial in (*best_first, *(trial for trial in trials if trial not in best_first))
    ]
    headings = ["Trial", "State", "Epochs", *terms, metric_label(monitor) if monitor else "Score"]
    note = "Validation scores of one seed. The best of many is flattering: the retraining on fresh seeds is the result."
    return Table("Search trials", headings, rows, [note])


def _folders(comparison: Comparison) -> Table:
    rows = [
        [Cell(run.name), Cell(run.variant), _number(run.seed, "d"), _number(run.outcome.seconds, ".0f")]
        for run in comparison.runs
    ]
    return Table("Folders", ["Folder", "Variant", "Seed", "Training (s)"], rows, detail=True)


def _table(
    title: str,
    variants: list[str],
    columns: dict[str, dict[str, Cell]],
    notes: list[str] | None = None,
    *,
    detail: bool = False,
) -> Table:
    """columns: by heading, the cell of each variant. An empty column is dropped."""
    columns = {heading: cells for heading, cells in columns.items() if cells}
    rows = [[Cell(variant), *(cells.get(variant, EMPTY) for cells in columns.values())] for variant in variants]
    figures = [cell for row in rows for cell in row if cell.tone]
    legends = {
        LEGEND: any("±" in cell.text for cell in figures),
        ONE_SEED: any(cell.tone == estimates.UNKNOWN for cell in figures),
        ALIGNED: any("†" in cell.text for cell in figures),
    }
    notes = [*(legend for legend, needed in legends.items() if needed), *(notes or [])]
    return Table(title, ["Variant", *columns], rows, notes, detail)


def _score_column(comparison: Comparison, dataset: str, metric: str, lead: str) -> dict[str, Cell]:
    score = metric.partition("/")[2]
    style, found = ROWS[score][1], estimates_of(comparison, dataset, metric, lead)
    if score in OF_THE_DATA:
        return {variant: _number(own.mean.centre, style) for variant, own in found.items()}
    return {
        variant: Cell(
            _interval(own.mean, style) + " †" * own.aligned + MARKS.get(own.verdict, ""),
            own.mean.centre,
            own.verdict or estimates.INCOMPARABLE,
        )
        for variant, own in found.items()
    }


def _against(own: Estimate, score: str) -> Cell:
    if own.difference is None:
        return Cell(own.verdict or EMPTY.text, 0 if own.verdict == estimates.BASELINE else None)
    return Cell(f"{_interval(own.difference, ROWS[score][1], '+')}, {own.verdict}", own.difference.centre, own.verdict)


def _seeds(own: Estimate | None, failures: list[str] | None) -> Cell:
    count = own.seeds if own else 0
    return Cell(f"{count} ({len(failures)} failed)" if failures else str(count), count)


def _cost_columns(costs: dict[str, Cost]) -> dict[str, dict[str, Cell]]:
    return {
        "Input": {variant: Cell(f"{cost.size[1]}x{cost.size[0]}") for variant, cost in costs.items()},
        "Parameters (M)": {variant: _number(cost.parameters / 1e6, ".2f") for variant, cost in costs.items()},
        "Size (MB)": {variant: _number(cost.size_mb, ".1f") for variant, cost in costs.items()},
        "GMAC": {variant: _number(cost.gmac, ".3g") for variant, cost in costs.items()},
        "Latency (ms)": {variant: _number(cost.latency_ms, ".1f") for variant, cost in costs.items()},
    }


def _score_label(score: str) -> str:
    return "Flat plane (mm)" if score == "plane_shape_mm" else ROWS[score][0]


def _interval(interval: Interval, style: str, sign: str = "") -> str:
    margin = "" if interval.margin is None else f" ± {interval.margin:{style}}"
    return f"{interval.centre:{sign}{style}}{margin}"


def _number(value: float | None, style: str) -> Cell:
    return EMPTY if value is None else Cell(format(value, style), value)
