"""Vega-Lite charts. Names reach them only as data, and whatever colour says, shape, dash or text says too."""

from collections.abc import Sequence
from typing import Any

from covocab_leaderboard.render.formats import printable
from covocab_leaderboard.render.table import Row

Spec = dict[str, Any]
MAX_ROWS = 80
_COLOURS = [
    "#2f7fd1",
    "#d9730d",
    "#1a9a72",
    "#c2629b",
    "#8c8c8c",
    "#9a73e0",
    "#b39500",
    "#d6504a",
    "#2aa3b8",
    "#7d9140",
]


def _chart(rows: Sequence[Row], **spec: Any) -> Spec:
    values = [{key: printable(item) if isinstance(item, str) else item for key, item in row.items()} for row in rows]
    return {
        "data": {"values": values},
        "width": "container",
        "autosize": {"type": "fit-x", "contains": "padding"},
        **spec,
    }


def _number(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _name(field: str, **more: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": None, "sort": None, **more}


def _tips(names: Sequence[str], numbers: Sequence[str]) -> list[Spec]:
    return [*({"field": name} for name in names), *(_number(name, name, format=".4~r") for name in numbers)]


def _chooser(rows: Sequence[Row], label: str) -> Spec:
    """A menu that shows the rows of one `group` at a time."""
    groups = list(dict.fromkeys(printable(row["group"]) for row in rows))
    menu = {"name": "chosen", "value": groups[0], "bind": {"input": "select", "options": groups, "name": f"{label} "}}
    return {"params": [menu], "transform": [{"filter": "datum.group === chosen"}]} if len(groups) > 1 else {}


def forest(rows: Sequence[Row], axis: str, zero: bool = True) -> Spec | None:
    """rows: name, estimate, low, high, and a verdict that sets the mark. None where they are too many to read."""
    if not 0 < len(rows) <= MAX_ROWS:
        return None
    y, legend = (
        _name("name", axis={"labelLimit": 280, "ticks": False, "domain": False}),
        {"orient": "top", "columns": 2},
    )
    verdicts = sorted(
        {row["verdict"] for row in rows}, key=lambda verdict: (verdict.startswith(("cannot", "1 ")), verdict)
    )
    colours = ["#8c8c8c" if name.startswith(("cannot", "1 ")) else _COLOURS[i % 4] for i, name in enumerate(verdicts)]
    colour = _name("verdict", scale={"domain": verdicts, "range": colours}, legend=legend if any(verdicts) else None)
    shape = _name("verdict", scale={"domain": verdicts}, legend=colour["legend"])
    x = _number("estimate", axis, scale={"zero": zero}, axis={"tickCount": 6})
    shared = {"y": y, "color": colour, "tooltip": _tips(["name", "verdict"], ["estimate", "low", "high"])}
    layers = [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": shared | {"x": x | {"field": "low"}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 80, "opacity": 1},
            "encoding": shared | {"x": x, "shape": shape},
        },
    ]
    layers = layers if any(row["low"] is not None for row in rows) else layers[1:]
    origin = {"data": {"values": [{}]}, "mark": {"type": "rule", "strokeDash": [4, 3], "color": "#888"}}
    return _chart(rows, layer=[origin | {"encoding": {"x": {"datum": 0}}}] * zero + layers, height=24 * len(rows))


def curves(rows: Sequence[Row]) -> Spec | None:
    """rows: group, regime, update, bpc."""
    if not rows:
        return None
    legend = {"orient": "top", "columns": 3, "symbolType": "stroke", "symbolSize": 400}
    encoding: Spec = {"x": _number("update", "Update"), "y": _number("bpc", "Validation bpc ↓", scale={"zero": False})}
    encoding["color"] = _name("regime", scale={"range": _COLOURS}, legend=legend)
    encoding |= {"strokeDash": _name("regime", legend=legend), "tooltip": _tips(["regime"], ["update", "bpc"])}
    mark = {"type": "line", "strokeWidth": 2.5}
    return _chart(rows, encoding=encoding, mark=mark, height=280, **_chooser(rows, "Show"))


def scatter(rows: Sequence[Row], score: str) -> Spec | None:
    """rows: group (the predictor), name, value, score."""
    if not rows:
        return None
    encoding: Spec = {"x": _number("value", "The predictor's value", scale={"zero": False})}
    encoding |= {"y": _number("score", score, scale={"zero": False}), "tooltip": _tips(["name"], ["value", "score"])}
    layers: list[Spec] = [{"mark": {"type": "point", "color": _COLOURS[0]}}]
    if len({row["name"] for row in rows}) <= 30:
        layers.append({"mark": {"type": "text", "dy": -9}, "encoding": {"text": {"field": "name"}}})
    return _chart(rows, encoding=encoding, layer=layers, height=300, **_chooser(rows, "Predictor"))


def heat_map(rows: Sequence[Row], down: str, across: str, value: str, diverging: bool = False) -> Spec | None:
    """rows: row, column, value, and the text for the cell. Too many cells for text vary in size instead."""
    if not rows:
        return None
    few = len({row["column"] for row in rows}) <= 10
    reach = max(abs(row["value"]) for row in rows) or 1
    scale = {"scheme": "blueorange", "domain": [-reach, reach]} if diverging else {"scheme": "viridis"}
    encoding: Spec = {"y": _name("row", title=down), "x": _name("column", title=across, axis={"orient": "top"})}
    encoding["x"]["sort"] = None if diverging else "ascending"
    encoding["tooltip"] = _tips(["row", "column", "text"], ["value"])
    colour = _number("value", value, scale=scale, legend={"orient": "bottom"})
    size = _number("area", scale={"zero": False, "range": [12, 170]}, legend=None)
    layers = [
        {"mark": {"type": "rect", "opacity": 0.5}, "encoding": {"color": colour}},
        {"mark": {"type": "text", "fontSize": 10}, "encoding": {"text": {"field": "text"}}},
    ]
    step = 28 if few else 16
    area = [{"calculate": "datum.value", "as": "area"}]
    squares = [
        {"transform": area, "mark": {"type": "square", "opacity": 1}, "encoding": {"color": colour, "size": size}}
    ]
    starred = [{"filter": "indexof(datum.text, '*') >= 0"}]
    squares.append({"transform": starred, "mark": {"type": "text", "text": "*", "dx": 11, "dy": 3, "fontSize": 15}})
    return _chart(
        rows, encoding=encoding, layer=layers if few else squares, height=step * len({row["row"] for row in rows})
    )
