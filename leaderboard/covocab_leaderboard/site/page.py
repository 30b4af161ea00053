"""A page as Markdown headings and blocks of HTML. Users' text is only ever in the blocks, which Markdown never sees."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from covocab_leaderboard.render.formats import as_csv, as_latex, printable
from covocab_leaderboard.render.table import Table


def safe(text: object) -> str:
    return escape(printable(str(text)))


def link(text: object, address: str) -> str:
    return f'<a href="{escape(address)}">{safe(text)}</a>'


def _data(value: object) -> str:
    text = json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'


class Page:
    """records: the address of the page of records that numbers link to. origin: says whose records a link names."""

    def __init__(self, path: str, title: str, records: str = "", origin: Callable[[str], str] | None = None) -> None:
        self.path, self.title, self.records, self.origin = path, title, records, origin
        self._blocks: list[str] = []
        self._lines: list[str] = []
        self.heading(title, 1)

    @property
    def markdown(self) -> str:
        return f"---\ntitle: {json.dumps(safe(self.title))}\n---\n\n" + "\n\n".join(self._lines) + "\n"

    def filled(self, built: str) -> str:
        """The page that MkDocs built, with the blocks in their places."""
        return re.sub(r"<!--block (\d+)-->", lambda found: self._blocks[int(found[1])], built)

    def heading(self, text: str, level: int = 2) -> None:
        self._lines.append("#" * level + " " + re.sub(r"[^\w ,?]|_", lambda c: f"&#{ord(c[0])};", printable(text)))

    def html(self, block: str) -> None:
        self._lines.append(f"<!--block {len(self._blocks)}-->")
        self._blocks.append(block)

    def text(self, text: str, kind: str = "") -> None:
        self.html(f'<p class="{kind}">{safe(text)}</p>')

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        self.html(f"<details><summary>{safe(summary)}</summary>")
        yield
        self.html("</details>")

    def chart(self, spec: dict[str, Any] | None, caption: str) -> None:
        if spec:
            plot = f'<div role="img" aria-label="{safe(caption)}"></div>'
            self.html(f'<div class="chart">{plot}{_data(spec)}<p class="caption">{safe(caption)}</p></div>')

    def table(self, table: Table, choose: str = "", records: str = "") -> None:
        """A row whose data has an `anchor` can be picked out by the address.

        choose: a menu on the first column. records: where the numbers link to, if not to the page's own.
        """
        records = records or self.records
        if not table.cells:
            return
        aligned = [' class="number"' if table.numeric(column) else "" for column in range(len(table.headers))]
        head = "".join(
            f'<th scope="col"{kind}><button>{safe(text)}</button></th>'
            for text, kind in zip(table.headers, aligned, strict=True)
        )
        marked = self.origin and any(cell.link for cell in table.cells[0])
        rows = []
        for row, data in zip(table.cells, table.data, strict=False):
            cells = []
            for cell, kind in zip(row, aligned, strict=True):
                value = "" if cell.value is None else f' data-value="{cell.value}"'
                shown = link(cell.text, f"{records}#{cell.link}") if cell.link and records else safe(cell.text)
                cells.append(f"<td{kind}{value}>{shown}</td>")
            if self.origin and marked:
                cells.append(f"<td>{self.origin(next((cell.link for cell in row if cell.link), ''))}</td>")
            anchor = f' data-configuration="{data["anchor"]}"' if "anchor" in data else ""
            rows.append(f"<tr{anchor}>{''.join(cells)}</tr>")
        head += '<th scope="col"><button>From</button></th>' if marked else ""
        files = _data({"name": table.name, "csv": as_csv([table]), "tex": as_latex([table])})
        tools = '<input type="search" placeholder="Filter rows" aria-label="Filter rows">'
        if choose:
            options = "".join(
                f"<option>{safe(name)}</option>" for name in dict.fromkeys(r[0].text for r in table.cells)
            )
            tools = f"<label>{safe(choose)} <select>{options}</select></label>{tools}"
        tools += '<button data-file="csv">CSV</button><button data-file="tex">LaTeX</button>'
        self.html(
            f'<div class="results"><div class="tools">{tools}</div><div class="scroll" tabindex="0">'
            f'<table class="data" aria-label="{safe(table.title)}"><thead><tr>{head}</tr></thead>'
            f'<tbody>{"".join(rows)}</tbody></table></div>{files}<p class="caption">{safe(table.note)}</p></div>'
        )
