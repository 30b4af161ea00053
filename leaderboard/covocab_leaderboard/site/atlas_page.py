"""What an atlas adds to its suite's page: heat maps, kinds of pair, and the encoders' grids beside it."""

from collections.abc import Sequence

import numpy as np

from covocab.base.languages import canonical, families
from covocab_leaderboard.experiments.atlas import LEAST_LANGUAGES, Atlas, ends
from covocab_leaderboard.experiments.gains import GAINS, SHARING, WHOLE
from covocab_leaderboard.experiments.suggestion import Suggester
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.names import named
from covocab_leaderboard.render.table import Row, Table, defined, interval, number, signed, tabulate, text
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.stats import LanguagePairs
from covocab_leaderboard.transfer.grids import Grid


def add_heat_map(page: Page, atlas: Atlas, gain: str, home: str) -> None:
    """Relatives stand side by side."""
    found, keys = atlas.gains, atlas.families or {}
    order = sorted({*found.sources, *found.auxiliaries}, key=lambda code: (keys.get(code, ""), named(code)))
    digits = found.experiment.metrics[found.experiment.main_metric].difference_digits - 1
    pairs = sorted(
        zip(found.sources, found.auxiliaries, found.values[gain], strict=True), key=lambda p: order.index(p[0])
    )
    cells = [
        {"row": named(source), "column": named(auxiliary), "value": float(value), "text": signed(value, digits)}
        for source, auxiliary, value in pairs
    ]
    caption = f"The {found.title(gain)} for each pair: how far {' is better than '.join(GAINS[gain])}."
    if gain == SHARING and (noise := atlas.seed_noise):
        caption += f" Where a pair has several seeds, one seed's value has an SD of {noise:.{digits + 1}f}."
    chart = charts.heat_map(cells, "Source", "Auxiliary", found.title(gain), list(map(named, order)))
    page.chart(chart, gain, caption, home)


def add_atlas(page: Page, atlas: Atlas, grids: Sequence[Grid], level: int) -> None:
    page.heading("Who helps whom", level)
    for gain in atlas.gains.values:
        add_heat_map(page, atlas, gain, page.path)
    page.table(atlas.kinds)
    if atlas.causes.cells:
        page.heading("Overlap or relatedness?", level)
        page.table(atlas.causes)
    if Suggester.fits(atlas):
        page.heading("Choosing an auxiliary", level)
        page.table(Suggester(atlas).regrets)
    if (beside := beside_encoders(atlas, grids)).cells:
        page.heading("Beside the encoders", level)
        page.table(beside)


def beside_encoders(atlas: Atlas, grids: Sequence[Grid]) -> Table:
    found, rows = atlas.gains, []
    gain = WHOLE if WHOLE in found.values else SHARING
    pairs = zip(map(canonical, found.auxiliaries), map(canonical, found.sources), strict=True)
    ours = dict(zip(pairs, found.values[gain], strict=True))
    for grid in grids:
        theirs = {(canonical(row["source"]), canonical(row["target"])): row["score"] for row in grid.across}
        both = sorted(ours.keys() & theirs.keys())
        if len(codes := {code for pair in both for code in pair}) >= LEAST_LANGUAGES:
            helpers, helped = (list(side) for side in zip(*both, strict=True))
            columns = (_centred([scores[pair] for pair in both], helped) for scores in (ours, theirs))
            result = LanguagePairs(helpers, helped, families(codes)).jackknife(next(columns), next(columns))
            row: Row = {"task": grid.task, "model": grid.model, "mode": grid.mode, "languages": len(codes)}
            rows.append(row | {"pairs": len(both), "rho": defined(result.statistic)} | ends(result))
    shown = [text("Task", "task"), text("Model", "model"), text("Mode", "mode"), number("Languages", "languages")]
    shown += [number("Pairs", "pairs"), number("ρ", "rho", 2, sign=True), interval(2)]
    note = (
        f"Does the auxiliary with the larger {found.title(gain)} also make the better language to train an encoder in? "
        "Both scores are taken less their mean for the language that is helped. Intervals leave out whole families, "
        "where there are four or more, and are not adjusted for the number of rows."
    )
    return tabulate("beside_encoders", found.experiment.title("beside the encoders"), rows, shown, note)


def _centred(values: Sequence[float], groups: Sequence[str]) -> list[float]:
    _, places = np.unique(groups, return_inverse=True)
    return list(values - (np.bincount(places, values) / np.bincount(places))[places])
