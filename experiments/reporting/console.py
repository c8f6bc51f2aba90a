"""The leading columns of a comparison, in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from experiments.reporting.comparison import Comparison
from experiments.reporting.tables import build_tables

COLUMNS = 5


def print_summary(comparison: Comparison, metric: str | None = None) -> None:
    first = build_tables(comparison, metric)[0]
    if first.detail:
        return
    shown = [column for column, name in enumerate(first.headings) if name != "Flat plane (mm)"]
    table = Table(title=Text(f"{comparison.title}: {first.title}"), title_justify="left", box=box.SIMPLE_HEAD)
    for column in shown[:COLUMNS]:
        table.add_column(Text(first.headings[column]), justify="right" if column else "left", overflow="fold")
    for row in first.rows:
        table.add_row(*(Text(row[column].text) for column in shown[:COLUMNS]))
    console = Console()
    console.print(table, *map(Text, first.notes), sep="\n")
