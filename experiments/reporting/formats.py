"""Tables as CSV, Markdown and LaTeX. Whatever a name holds, it stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from experiments.reporting.comparison import Comparison
from experiments.reporting.tables import Table, estimates_of

Sections = Sequence[tuple[str, list[Table]]]

# A spreadsheet runs a cell that starts with one of these.
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "≈": r"$\approx$",
    "▲": r"$\bigtriangleup$",
    "▼": r"$\bigtriangledown$",
}
CSV_COLUMNS = [
    "comparison",
    "dataset",
    "variant",
    "metric",
    "mean",
    "margin",
    "seeds",
    "aligned",
    "difference",
    "difference_margin",
    "verdict",
]


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def as_csv(comparisons: Sequence[Comparison], metric: str | None) -> str:
    """A row for each figure, unrounded."""
    return csv_text([CSV_COLUMNS, *(row for comparison in comparisons for row in _figures(comparison, metric))])


def as_markdown(sections: Sections) -> str:
    blocks = []
    for title, tables in sections:
        blocks.append(f"# {_markdown(title)}")
        for table in tables:
            rule = ["---:" if table.is_numeric(column) else "---" for column in range(len(table.headings))]
            head, *body = ([_markdown(text) for text in row] for row in _texts(table))
            grid = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
            blocks += [f"## {_markdown(table.title)}", grid, *map(_markdown, table.notes)]
    return "\n\n".join(blocks) + "\n"


def as_latex(sections: Sections) -> str:
    blocks = [r"% Needs \usepackage{booktabs} and \usepackage{adjustbox}."]
    for title, tables in sections:
        for table in tables:
            columns = "".join("r" if table.is_numeric(column) else "l" for column in range(len(table.headings)))
            head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in _texts(table))
            caption = _latex(" ".join([f"{title}: {table.title}.", *table.notes]))
            lines = [
                r"\begin{table}[htbp]",
                r"\centering",
                rf"\caption{{{caption}}}",
                r"\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{{columns}}}",
                *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}",
                r"\end{adjustbox}",
                r"\end{table}",
            ]
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _figures(comparison: Comparison, chosen: str | None) -> Iterator[list[Any]]:
    for dataset in comparison.datasets:
        lead = comparison.lead_metric(dataset, chosen)
        metrics = dict.fromkeys(key for seeds in comparison.scores(dataset).values() for key in seeds[0])
        for metric in (metric for metric in metrics if not metric.endswith("/aligned")):
            for variant, own in estimates_of(comparison, dataset, metric, lead).items():
                apart = (own.difference.centre, own.difference.margin) if own.difference else (None, None)
                figures = (own.mean.centre, own.mean.margin, own.seeds, own.aligned, *apart, own.verdict)
                yield [comparison.title, dataset, variant, metric, *figures]
    for variant in comparison.variants:
        if cost := comparison.costs.get(variant):
            for metric in ("parameters", "size_mb", "gmac", "latency_ms"):
                yield [comparison.title, None, variant, metric, getattr(cost, metric), *[None] * 6]


def _texts(table: Table) -> list[list[str]]:
    return [table.headings, *([cell.text for cell in row] for row in table.rows)]


def _markdown(text: str) -> str:
    # An underscore within a word is no emphasis.
    marked = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return html.escape(marked, quote=False)


def _latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in " ".join(text.split()))
