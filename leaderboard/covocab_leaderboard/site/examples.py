"""Test sentences on which joint and disjoint differ. Built from the files beside a user's own records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError, model_validator

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.schema import Model, explain
from covocab.records.experiment import ExperimentRecord
from covocab.records.folder import CaseFolder
from covocab_leaderboard.experiments.studies import Configuration
from covocab_leaderboard.render.table import Row, number, tabulate, text
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.markup import link, safe
from covocab_leaderboard.site.page import Page

MAX_EXAMPLES, MAX_COMPARISONS = 8, 50
_BINS = [(0, 1), (2, 3), (4, 5), (6, 8), (9, None)]


class _Sentences(Model):
    """One entry for each test sentence. bits: with the reference's characters. shared: a flag for each token."""

    chrf: list[float]
    bits: list[tuple[float, float]]
    shared: list[list[bool]] = []  # noqa: RUF012
    pieces: list[list[str]] = []  # noqa: RUF012
    references: list[str] = []  # noqa: RUF012

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len({len(column) for _, column in self if column}) != 1:
            raise ValueError("its lists differ in length")
        return self


@dataclass(frozen=True)
class _Run:
    seed: int
    folder: CaseFolder
    sentences: _Sentences

    @property
    def translations(self) -> list[str]:
        lines = list(read_lines(self.folder.translations, limit=10**6))
        if len(lines) != len(self.sentences.chrf):
            raise InputError(f"{self.folder.translations} lacks one line a sentence. {_way_out(self.folder)}")
        return lines


def _way_out(folder: CaseFolder) -> str:
    return f"Delete {folder.sentences}, and the site is built without this case's sentences."


def _run(record: ExperimentRecord, folders: Sequence[Path]) -> _Run | None:
    for folder in (CaseFolder(results, record.id) for results in folders):
        if folder.sentences.exists():
            try:
                found = _Sentences.model_validate_json(folder.sentences.read_bytes())
            except ValidationError as error:
                raise InputError(f"{folder.sentences} is damaged: {explain(error)}. {_way_out(folder)}") from None
            return _Run(record.definition.seed, folder, found)
    return None


def _pairs(joint: Configuration, disjoint: Configuration, folders: Sequence[Path]) -> Iterator[tuple[_Run, _Run]]:
    others = {record.definition.seed: record for record in disjoint.records}
    for record in joint.records:
        other = others.get(record.definition.seed)
        if other and (first := _run(record, folders)) and (second := _run(other, folders)):
            yield first, second


def examples_page(board: Board, folders: Sequence[Path], gap: float, show_text: bool) -> Page | None:
    page = board.page(f"examples/{board.slug}.md", f"{board.name}: sentences")
    page.answer(
        "This page shows the test sentences on which sharing tokens made a difference, and tests nothing.",
        "It describes single models from your results folders.",
    )
    page.html(f"<p>{link('Back to the results', f'../suites/{board.slug}.html')}</p>")
    shown = 0
    for joint, disjoint in (pair for study in board.report.studies for pair in study.pairs()):
        if shown < MAX_COMPARISONS and (runs := list(_pairs(joint, disjoint, folders))):
            shown += 1
            page.heading(board.label(joint.labels()))
            _by_shared_tokens(page, runs, f"{joint.anchor}+{disjoint.anchor}")
            if runs[0][0].sentences.pieces and (show_text or joint.first.corpora["test"].invented):
                _examples(page, *runs[0], gap)
            else:
                page.text(
                    "Example sentences need `show_text = true` on the test corpus, and `site --show-text`.", "caption"
                )
    return page if shown else None


def _by_shared_tokens(page: Page, runs: Sequence[tuple[_Run, _Run]], anchors: str) -> None:
    counts = np.array([sum(flags) for flags in runs[0][0].sentences.shared])
    chrf = np.mean([np.subtract(a.sentences.chrf, b.sentences.chrf) for a, b in runs], 0)
    bits = np.mean([np.subtract(a.sentences.bits, b.sentences.bits)[:, 0] for a, b in runs], 0)
    characters = np.array(runs[0][0].sentences.bits)[:, 1]
    rows: list[Row] = []
    for least, most in _BINS:
        if (chosen := (counts >= least) & (counts <= (most or counts.max()))).any():
            row = {"shared": f"{least} to {most}" if most else f"{least} or more", "sentences": int(chosen.sum())}
            deltas = {"bpc": bits[chosen].sum() / characters[chosen].sum(), "chrf": chrf[chosen].mean()}
            rows.append(row | {key: float(value) for key, value in deltas.items()} | {"records": anchors})
    columns = [text("Shared tokens", "shared"), number("Sentences", "sentences")]
    columns += [number("Delta, bpc ↓", "bpc", 3, sign=True), number("Delta, sentence chrF ↑", "chrf", 1, sign=True)]
    note = (
        f"Joint minus disjoint over {len(runs)} seeds, by how many of a source sentence's tokens the auxiliary has. "
        "Sentences with more shared tokens are also longer."
    )
    page.table(tabulate("by_shared_tokens", "The delta by shared tokens", rows, columns, note))


def _examples(page: Page, joint: _Run, disjoint: _Run, gap: float) -> None:
    known, outputs = joint.sentences, {"Joint": joint.translations, "Disjoint": disjoint.translations}
    differences = np.subtract(known.chrf, disjoint.sentences.chrf)
    for winner, lead in (("Joint", differences), ("Disjoint", -differences)):
        found = [index for index in np.argsort(-lead, kind="stable").tolist() if lead[index] >= gap and lead[index] > 0]
        with page.folded(f"{winner} is ahead by {gap:g} chrF or more on {len(found):,} sentences (seed {joint.seed})"):
            page.text("Tokens that the auxiliary shares are underlined." if found else "None.", "caption")
            for index in found[:MAX_EXAMPLES]:
                tokens = zip(known.pieces[index], known.shared[index], strict=False)
                source = " ".join(f"<mark>{safe(piece)}</mark>" if shared else safe(piece) for piece, shared in tokens)
                lines = {"Source": source, "Reference": safe(known.references[index])}
                for (name, output), run in zip(outputs.items(), (joint, disjoint), strict=True):
                    lines[f"{name}, {run.sentences.chrf[index]:.0f}"] = safe(output[index])
                entries = "".join(f"<dt>{name}</dt><dd>{line}</dd>" for name, line in lines.items())
                page.html(f'<dl class="example">{entries}</dl>')
