"""Which way a column points."""

import re
from collections.abc import Sequence

from covocab.base.errors import InputError, unknown

_LOWER = re.compile(
    r"(.*[\W_])?(distance|dist|divergence|jsd|ldnd|rank|loss|error|cost|fertility|bpc|perplexity)([\W_].*)?"
    r"|genetic|syntactic|featural|phonological|inventory|geographic"
)


def lower_by_name(name: str) -> bool:
    """Whether a column's name says that lower is closer, or better."""
    return bool(_LOWER.fullmatch(name.casefold()))


def directions(columns: Sequence[str], lower: Sequence[str], higher: Sequence[str]) -> set[str]:
    """The columns in which lower is closer or better: by the user's word, or else by their names."""
    for name in {*lower, *higher} - set(columns):
        raise InputError(f"--lower and --higher: {unknown('column', name, columns)}")
    return {name for name in columns if name in lower or (lower_by_name(name) and name not in higher)}
