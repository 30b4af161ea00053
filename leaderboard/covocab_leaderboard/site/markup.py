"""Text, tables and charts as HTML. Each block is one line, which Markdown passes on untouched."""

import json
from dataclasses import replace
from html import escape

from covocab_leaderboard.render.charts import NARROW, Chart
from covocab_leaderboard.render.formats import printable, shown_as_csv
from covocab_leaderboard.render.latex import tabular
from covocab_leaderboard.render.names import named
from covocab_leaderboard.render.table import Table


def safe(text: object) -> str:
    return escape(printable(str(text)))


def link(text: object, address: str) -> str:
    return f'<a href="{escape(address)}">{safe(text)}</a>'


def _data(value: object) -> str:
    text = json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'


def _menu(label: str, choices: list[str]) -> str:
    options = "".join(f"<option>{safe(name)}</option>" for name in choices)
    return f"<label>{safe(label)} <select>{options}</select></label>"


def chart_block(chart: Chart, caption: str, name: str) -> str:
    menu = f'<div class="tools">{_menu(chart["menu"], chart["choices"])}</div>' if len(chart["choices"]) > 1 else ""
    return (
        f'<div class="chart" data-narrow="{NARROW}" data-search-exclude>{menu}'
        f'<div class="plot" role="img" aria-label="{safe(caption)}"></div><p class="readout" role="status"></p>'
        f'{_data(chart)}<p class="caption">{safe(caption)} For <code>covocab plot</code>, this is '
        f"<code>--chart {name}</code>.</p></div>"
    )


def table_block(table: Table, file: str, records: str, choose: str) -> str:
    """file: the name of its downloads. records: the page that numbers link to. choose: a menu on the first column.

    A row whose data has an `anchor` can be picked out by the page's address.
    """
    cells = [[replace(c, text=named(c.text, codes=True)) if c.coded else c for c in row] for row in table.cells]
    table = replace(table, cells=cells)
    aligned = [' class="number"' if table.numeric(column) else "" for column in range(len(table.headers))]
    head = "".join(
        f'<th scope="col"{kind}><button>{safe(text)}</button></th>'
        for text, kind in zip(table.headers, aligned, strict=True)
    )
    rows = []
    for row, data in zip(cells, table.data, strict=False):
        parts = [f'<tr data-configuration="{data["anchor"]}">' if "anchor" in data else "<tr>"]
        for cell in row:
            shown = link(cell.text, f"{records}#{cell.link}") if cell.link and records else safe(cell.text)
            parts.append(f"<td>{shown}</td>" if cell.value is None else f'<td data-value="{cell.value}">{shown}</td>')
        rows.append("".join(parts) + "</tr>")
    tools = _menu(choose, list(dict.fromkeys(row[0].text for row in cells))) if choose else ""
    tools += '<input type="search" placeholder="Filter rows" aria-label="Filter rows"><span class="extent"></span>'
    tools += '<button data-file="csv">CSV</button><button data-file="tex">LaTeX</button>'
    files = _data({"name": file, "csv": shown_as_csv(table), "tex": tabular(table)})
    return (
        f'<div class="results" data-search-exclude><div class="tools">{tools}</div><div class="scroll" tabindex="0">'
        f'<table class="data" aria-label="{safe(table.title)}"><thead><tr>{head}</tr></thead>'
        f'<tbody>{"".join(rows)}</tbody></table></div>{files}<p class="caption">{safe(table.note)}</p></div>'
    )
