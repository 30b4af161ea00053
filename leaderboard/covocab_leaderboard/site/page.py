"""A page as Markdown headings and blocks of HTML. Users' text is escaped in both."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import PurePosixPath

from anyascii import anyascii

from covocab_leaderboard.render.charts import Chart
from covocab_leaderboard.render.formats import printable
from covocab_leaderboard.render.names import named
from covocab_leaderboard.render.table import Table
from covocab_leaderboard.site.markup import chart_block, link, safe, table_block
from covocab_leaderboard.site.terms import terms_in

MAX_SEARCHED = 400
"""Of a table's names, so many are in the search index."""


class Page:
    """records: the address of the page that numbers link to. menu: the section of the site's menu that lists it.

    about, headline: what the front page's list says of it. charts: each with its caption, by its name in `plot`.
    """

    def __init__(self, path: str, title: str, records: str = "", menu: str = "") -> None:
        self.path, self.title, self.records, self.menu = path, title, records, menu
        self.about = self.headline = ""
        self.charts: dict[str, tuple[Chart, str]] = {}
        self._blocks: list[str] = []
        self._files: list[str] = []
        self._explained: list[str] = []
        self.heading(title, 1)

    @property
    def markdown(self) -> str:
        return f"---\ntitle: {json.dumps(safe(self.title))}\n---\n\n" + "\n\n".join(self._blocks) + "\n"

    @property
    def address(self) -> str:
        """From the front page."""
        return self.path.removesuffix(".md") + ".html"

    def link(self, text: str, address: str) -> str:
        """address: from the front page."""
        return link(text, "../" * self.path.count("/") + address)

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append("#" * level + " " + re.sub(r"[^\w ,?]|_", lambda c: f"&#{ord(c[0])};", printable(text)))

    def html(self, block: str) -> None:
        """A term inside `<dfn>` counts as explained from here on."""
        self._blocks.append(block)
        self._explained += [term for defined in re.findall("<dfn>(.*?)</dfn>", block) for term in terms_in(defined)]

    def text(self, text: str, kind: str = "") -> None:
        self.html(f'<p class="{kind}">{safe(text)}</p>')

    def answer(self, headline: str, *details: str) -> None:
        self.headline = headline
        self.html(f'<p class="answer">{safe(headline)} <small>{safe(" ".join(details))}</small></p>')

    def items(self, items: Iterable[str]) -> None:
        """items: HTML."""
        self.html(f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>")

    def explain(self, *texts: str) -> None:
        """Say what the project's terms in these texts mean, but for those that the page has explained already."""
        used = terms_in(" ; ".join(texts))
        if new := {term: meaning for term, meaning in used.items() if term not in self._explained}:
            entries = " ".join(f"<dfn>{safe(term)}</dfn>: {safe(meaning)}" for term, meaning in new.items())
            self.html(f'<p class="terms" data-search-exclude>{entries}</p>')

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is added inside changes nothing in the rest of the page."""
        explained = list(self._explained)
        yield
        self._explained = explained

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        self.html(f"<details><summary>{safe(summary)}</summary>")
        with self.aside():
            yield
        self.html("</details>")

    def chart(self, chart: Chart | None, subject: str, caption: str, home: str = "") -> None:
        """home: the path of the page that the chart is named for, if it is repeated from there."""
        if chart:
            stem = (home or self.path).removesuffix(".md").removeprefix("suites/")
            name = _unused(f"{stem}/{'-'.join(_words(subject))}", self.charts)
            self.charts[name] = chart, caption
            self.html(chart_block(chart, caption, name))
            labels = (str(row.get(key, "")) for row in chart["rows"] for key in ("name", "row", "verdict", "regime"))
            self.explain(caption, *dict.fromkeys(labels))

    def table(self, table: Table, choose: str = "", records: str = "") -> None:
        """choose: a menu on the first column. records: where the numbers link to, if not to the page's own."""
        if not table.cells:
            return
        words = dict.fromkeys(_words(f"{PurePosixPath(self.path).stem.removeprefix('index')} {table.title}"))
        self._files.append(_unused("-".join(words)[:120], self._files))
        self.html(table_block(table, self._files[-1], records or self.records, choose))
        labels = dict.fromkeys(cell for row in table.cells for cell in row if cell.value is None)
        names = [named(cell.text) if cell.coded else cell.text for cell in labels][:MAX_SEARCHED]
        self.html(f"<p hidden>{safe(', '.join(filter(None, names)))}</p>")  # for the search, which skips the table
        self.explain(*table.headers, *names, table.note)


def _words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", anyascii(re.sub("[↓↑]", "", text)).lower())


def _unused(name: str, taken: Iterable[str]) -> str:
    return next(free for n in count(1) if (free := name + f"-{n}" * (n > 1)) not in taken)
