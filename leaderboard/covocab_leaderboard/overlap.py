"""The tables of `covocab overlap`."""

from typing import Any

from covocab_leaderboard.table import Cell, Table, number, tabulate, text


def overlap_tables(found: dict[str, Any]) -> list[Table]:
    sizes = [{"file": file, "size": size} for file, size in zip(found["files"], found["sizes"], strict=True)]
    rows = list(found["pairs"])
    if len(sizes) > 2:
        rows.append({"first": "all"} | {key: found[key] for key in ("shared", "joint", "percent", "commonest")})
    columns = [text("File", "first"), text("And", "second"), number("Shared", "shared"), number("Joint", "joint")]
    columns += [number("%", "percent", 1), number("Shared mass", "shared_mass", 3), number("JSD", "js_divergence", 3)]
    columns += [("Commonest", lambda row: Cell(" ".join(row["commonest"])))]
    note = "Sizes count </s> and <unk>; % is of the joint vocabulary. JSD is the Jensen-Shannon divergence."
    return [
        tabulate("sizes", "Vocabularies", sizes, [text("File", "file"), number("Tokens", "size")]),
        tabulate("pairs", "Overlap", rows, columns, note),
    ]
