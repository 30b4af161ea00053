"""Vega-Lite charts, for pages and for files.

Names reach them only as data. Whatever colour says, shape, dash, lightness or text says too. Lines and text take the
colour of the text around them, so one drawing serves the light and the dark theme.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, TypedDict

from covocab_leaderboard.render.formats import printable
from covocab_leaderboard.render.table import Row

Spec = dict[str, Any]
MAX_ROWS, MAX_LABELS = 200, 30
NARROW = 500
"""Under this many pixels, as on a phone or in a paper's column, a chart takes its narrow layout."""
INTERVALS = "Lines are 95% intervals. A verdict allows for the number of tests, so it is stricter than its line."
_COLOURS = ["#2f7fd1", "#d9730d", "#1a9a72", "#c2629b", "#8c8c8c", "#9a73e0", "#b39500", "#d6504a", "#2aa3b8"]
_INK, _GREY, _LETTER = "currentColor", "#8c8c8c", 6
"""_LETTER: about the width of a label's letter, in pixels."""


class Chart(TypedDict):
    """wide, narrow: layouts of the same rows. choices: for a menu called `menu`, which sets the signal `chosen`."""

    rows: list[Row]
    wide: Spec
    narrow: Spec
    menu: str
    choices: list[str]


def _chart(rows: Sequence[Row], layout: Callable[[bool], Spec], menu: str = "", choices: Sequence[str] = ()) -> Chart:
    """layout: is told whether the chart is narrow."""
    names = list(map(printable, choices))

    def whole(narrow: bool) -> Spec:
        size = 11 if narrow else 12
        guide = {"labelColor": _INK, "titleColor": _INK, "labelFontSize": size, "titleFontSize": size}
        guide["titleFontWeight"] = "normal"
        lines = {"gridColor": _GREY, "gridOpacity": 0.25, "tickColor": _GREY, "domainColor": _GREY}
        config = {"background": "transparent", "view": {"stroke": None}, "axis": guide | lines, "legend": guide}
        return layout(narrow) | {
            "config": config | {"text": {"color": _INK, "fontSize": size - 1}},
            "params": [{"name": "chosen", "value": 0}, {"name": "choices", "value": names}],
            "autosize": {"type": "fit-x", "contains": "padding"},
        }

    values = [{key: printable(item) if isinstance(item, str) else item for key, item in row.items()} for row in rows]
    return Chart(rows=values, wide=whole(False), narrow=whole(True), menu=menu, choices=names)


def _number(field: str, title: object = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _name(field: str, **more: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": None, "sort": None, **more}


def _tips(names: Sequence[str], numbers: Mapping[str, str]) -> list[Spec]:
    """numbers: the title of each field."""
    return [*({"field": name} for name in names), *(_number(*pair, format=".4~r") for pair in numbers.items())]


def _zero(channel: str) -> Spec:
    mark = {"type": "rule", "strokeDash": [4, 3], "color": _GREY}
    return {"data": {"values": [{}]}, "mark": mark, "encoding": {channel: {"datum": 0}}}


def forest(rows: Sequence[Row], axis: str, zero: bool = True) -> Chart | None:
    """rows: name, estimate, low, high, verdict, and `clear`, which fills the mark. None if too many to read."""
    if not 0 < len(rows) <= MAX_ROWS:
        return None
    verdicts = sorted({(not row["clear"], row["verdict"]) for row in rows})
    colours = [_GREY if unclear else _COLOURS[place % 4] for place, (unclear, _) in enumerate(verdicts)]
    fills = ["transparent" if unclear else colour for colour, (unclear, _) in zip(colours, verdicts, strict=True)]
    unused = [cycle(["circle", "diamond"]), cycle(["square", "triangle-up", "triangle-down", "cross"])]
    shapes = [next(unused[unclear]) for unclear, _ in verdicts]
    order = {"domain": [printable(row["name"]) for row in rows]}
    domain = [verdict for _, verdict in verdicts]

    def layout(narrow: bool) -> Spec:
        above = narrow and max(len(row["name"]) for row in rows) > 20
        labels = {"labelAlign": "left", "labelPadding": -2, "labelOffset": -11, "labelLimit": {"expr": "width"}}
        beside = {"labelLimit": 380, "labelPadding": 8}
        y = _name("name", axis={"ticks": False, "domain": False} | (labels if above else beside), scale=order)
        x = _number("estimate", axis.split("\n"), scale={"zero": zero}, axis={"tickCount": 4 if narrow else 7})
        legend = {"orient": "top", "columns": 2 if narrow else 3, "offset": 8} if any(domain) else None
        stroke, fill, shape = (
            _name("verdict", scale={"domain": domain, "range": values}, legend=legend)
            for values in (colours, fills, shapes)
        )
        tips = _tips(["name", "verdict"], {name: name for name in ("estimate", "low", "high")})
        shared = {"y": y, "stroke": stroke, "tooltip": tips}
        layers = [_zero("x")] * zero
        if any(row["low"] is not None for row in rows):
            ends = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
            layers.append({"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": shared | ends})
        point = {"type": "point", "size": 70, "opacity": 1, "strokeWidth": 1.5}
        layers.append({"mark": point, "encoding": shared | {"x": x, "fill": fill, "shape": shape}})
        return {"layer": layers, "height": (30 if above else 17 if narrow else 21) * max(len(rows), 2)}

    return _chart(rows, layout)


def curves(rows: Sequence[Row]) -> Chart | None:
    """rows: group, regime, update, bpc."""
    if not rows:
        return None

    def layout(narrow: bool) -> Spec:
        place = {"x": _number("update", "Update"), "y": _number("bpc", "Validation bpc ↓", scale={"zero": False})}
        line = _lines("regime", [row["regime"] for row in rows], 1 if narrow else 3)
        tips = {"tooltip": _tips(["regime"], {"update": "update", "bpc": "bpc"})}
        layers = [
            {"mark": {"type": "line", "strokeWidth": 2}, "encoding": place | line},
            {"mark": {"type": "circle", "size": 300, "opacity": 0}, "encoding": place | tips},
        ]
        return {"layer": layers, "height": 200 if narrow else 300}

    return _grouped(rows, layout)


def along(rows: Sequence[Row], across: str, up: str, zero: bool) -> Chart | None:
    """rows: group, name, value, estimate, low, high. A line for each name, over evenly spaced values in their order."""
    if not rows:
        return None
    values = list(dict.fromkeys(printable(row["value"]) for row in rows))

    def layout(narrow: bool) -> Spec:
        tilted = sum(map(len, values)) * _LETTER > (160 if narrow else 400)
        x = _name("value", title=printable(across), axis={"labelAngle": -45 * tilted})
        x["scale"] = {"type": "point", "domain": values, "padding": 0.3}
        y = _number("estimate", up.split("\n"), scale={"zero": zero})
        line = _lines("name", [row["name"] for row in rows], 2 if narrow else 4)
        nudge = {"field": "name", "type": "nominal", "sort": None, "scale": {"range": [-8, 8]}}  # or intervals overlap
        place = {"x": x, "xOffset": nudge, "y": y}
        marked = place | dict.fromkeys(("stroke", "fill"), line["color"] | {"legend": None})
        tips = _tips(["name", "value"], {name: name for name in ("estimate", "low", "high")})
        layers = [_zero("y")] * zero + [{"mark": {"type": "line", "strokeWidth": 2}, "encoding": place | line}]
        if any(row["low"] is not None for row in rows):
            ends = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
            layers.append({"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": marked | ends})
        layers.append({"mark": {"type": "circle", "size": 40, "opacity": 1}, "encoding": marked | {"tooltip": tips}})
        return {"layer": layers, "height": 200 if narrow else 300}

    return _grouped(rows, layout)


def _lines(field: str, names: Sequence[str], columns: int) -> Spec:
    """Each name has a colour and a dash of its own: a stroke of some length, and some dots."""
    dashes = [[1, 0], *([(4, 9, 16)[n % 3], 3, *[1.5, 3] * (n // 3)] for n in range(len(set(names)) - 1))]
    legend: Spec = {"orient": "top", "columns": columns, "symbolType": "stroke", "symbolSize": 1600}
    legend |= {"clipHeight": 12, "labelLimit": 220}
    looks = {"color": _COLOURS, "strokeDash": dashes}
    return {channel: _name(field, scale={"range": values}, legend=legend) for channel, values in looks.items()}


def _grouped(rows: Sequence[Row], layout: Callable[[bool], Spec]) -> Chart:
    """With a menu that shows the rows of one `group`."""
    groups = list(dict.fromkeys(row["group"] for row in rows))
    title = {"title": {"text": {"expr": "choices[chosen]"}, "color": _INK, "fontSize": 12, "anchor": "start"}}
    shown = {"transform": [{"filter": "datum.group === chosen"}]} | (title if any(groups) else {})
    numbered = [row | {"group": groups.index(row["group"])} for row in rows]
    return _chart(numbered, lambda narrow: shown | layout(narrow), "Show", groups)


def scatter(rows: Sequence[Row], predictors: Sequence[str], score: str) -> Chart | None:
    """rows: name, score, and `values`, with a number or None for each predictor."""
    if not rows or not predictors:
        return None

    def layout(narrow: bool) -> Spec:
        height = 220 if narrow else 320
        scale = {"zero": False, "padding": 14}
        x = _number("value", scale=scale, axis={"title": {"expr": "choices[chosen]"}, "tickCount": 5})
        encoding = {"x": x, "y": _number("score", printable(score), scale=scale)}
        tips = _tips(["name"], {"value": "predictor", "score": "score"})
        layers: list[Spec] = [{"mark": {"type": "point", "color": _COLOURS[0]}, "encoding": {"tooltip": tips}}]
        if len(rows) <= MAX_LABELS:
            room = [_with_room(rows, place, 220 if narrow else 400, height - 60) for place in range(len(predictors))]
            side = "scale('x', datum.value) > width / 2"
            mark = {"type": "text", "align": {"expr": f"{side} ? 'right' : 'left'"}, "dx": {"expr": f"{side} ? -6 : 6"}}
            labelled = [{"filter": f"indexof({room}[chosen], datum.row) >= 0"}]
            layers.append({"transform": labelled, "mark": mark, "encoding": {"text": {"field": "name"}}})
        transform = [{"calculate": "datum.values[chosen]", "as": "value"}, {"filter": "isValid(datum.value)"}]
        return {"transform": transform, "encoding": encoding, "layer": layers, "height": height}

    return _chart([row | {"row": number} for number, row in enumerate(rows)], layout, "Predictor", predictors)


def _with_room(rows: Sequence[Row], predictor: int, width: int, height: int) -> list[int]:
    """The rows whose labels fit beside those before them, in a plot of at least this size."""
    known = {number: row for number, row in enumerate(rows) if row["values"][predictor] is not None}
    points = {number: (row["values"][predictor], row["score"]) for number, row in known.items()}
    xs, ys = [x for x, _ in points.values()] or [0], [y for _, y in points.values()] or [0]
    across, up = width / (max(xs) - min(xs) or 1), height / (max(ys) - min(ys) or 1)

    def collide(a: int, b: int) -> bool:
        (ax, ay), (bx, by) = points[a], points[b]
        return bool(abs(ay - by) * up < 12 and abs(ax - bx) * across < _LETTER * len(rows[a]["name"] + rows[b]["name"]))

    kept: list[int] = []
    for number in points:
        kept += [] if any(collide(number, other) for other in kept) else [number]
    return kept


def heat_map(rows: Sequence[Row], down: str, across: str, value: str, columns: Sequence[str]) -> Chart | None:
    """rows: row, column, value, and the cell's text. Where that does not fit, a cell keeps its `*`, if it has one."""
    if not rows:
        return None
    height, used = len({row["row"] for row in rows}), {row["column"] for row in rows}
    fits = f"bandwidth('x') > {(_LETTER - 0.5) * max(len(row['text']) for row in rows)}"

    def layout(narrow: bool) -> Spec:
        dense = narrow and len(columns) > 12
        axis = {"ticks": False, "domain": False, "labelPadding": 4, "labelLimit": 115 if narrow else 180}
        axis |= {"labelFontSize": 9} if dense else {}
        y = _name("row", title=down, axis=axis)
        top = axis | {"orient": "top", "labelAngle": -90, "labelAlign": "left", "labelBaseline": "middle"}
        x = _name("column", title=across, axis=top, scale={"domain": [printable(c) for c in columns if c in used]})
        scale = {"range": ["#e4edf8", "#2563ad"], "interpolate": "lab"}
        colour = _number("value", printable(value), scale=scale, legend={"orient": "bottom", "gradientLength": 140})
        text = {"type": "text", "fontSize": 10}
        text["text"] = {"expr": f"{fits} ? datum.text : indexof(datum.text, '*') < 0 ? '' : '*'"}
        text["color"] = {"expr": "luminance(scale('color', datum.value)) < 0.2 ? 'white' : 'black'"}
        layers = [{"mark": {"type": "rect"}, "encoding": {"color": colour}}, {"mark": text}]
        encoding = {"x": x, "y": y, "tooltip": _tips(["row", "column"], {"value": "value"})}
        return {"encoding": encoding, "layer": layers, "height": (11 if dense else 21) * height}

    return _chart(rows, layout)
