"""index.html, which needs no other file, and the same tables in three formats."""

import base64
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2

from experiments.reporting.charts import draw_charts
from experiments.reporting.comparison import Comparison
from experiments.reporting.formats import as_csv, as_latex, as_markdown
from experiments.reporting.gallery import build_galleries
from experiments.reporting.tables import build_tables
from portrait_depth.atomic import replace_text
from portrait_depth.errors import InputError

PAGE = "index.html"
DASHBOARDS = "dashboards.json"
FILES = (PAGE, "tables.csv", "tables.md", "tables.tex", DASHBOARDS)
SIGNATURE = b'<meta name="generator" content="portrait-depth">'


def check_replaceable(folder: Path) -> None:
    """A report replaces an earlier report, and nothing else."""
    taken = [folder / name for name in FILES if (folder / name).exists()]
    if taken and not (taken[0].name == PAGE and SIGNATURE in taken[0].read_bytes()):
        raise InputError(f"{taken[0]} is not part of a report, and would be overwritten; choose another output_dir")


def write_report(
    comparisons: Sequence[Comparison], folder: Path, *, metric: str | None = None, private_pictures: bool = False
) -> Path:
    check_replaceable(folder)
    tables = [(comparison.title, build_tables(comparison, metric)) for comparison in comparisons]
    sections = [
        {
            "comparison": comparison,
            "tables": own,
            "charts": draw_charts(comparison, metric),
            "galleries": build_galleries(comparison, private_pictures=private_pictures),
            "withheld": not private_pictures and any(run.outcome.private for run in comparison.runs),
        }
        for comparison, (_, own) in zip(comparisons, tables, strict=True)
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string((resources.files(__package__) / "page.html").read_text(encoding="utf-8"))
    texts = (template.render(sections=sections), as_csv(comparisons, metric), as_markdown(tables), as_latex(tables))
    for name, text in zip(FILES, texts, strict=False):
        replace_text(folder / name, text)
    return folder / PAGE
