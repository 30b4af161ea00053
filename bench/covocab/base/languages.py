"""Language codes, scripts, and distances in URIEL (Littell et al. 2017; URIEL+, Khan et al. 2025)."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import islice

import numpy as np
from numpy.typing import NDArray

_INDIVIDUAL = {"zho": "cmn", "ara": "arb", "swa": "swh", "nor": "nob", "fas": "pes", "msa": "zsm", "est": "ekk"}
_FEATURES = {"genetic_distance": ("family_features", "F_"), "syntactic_distance": ("features", "S_")}


@cache
def iso_code(code: str) -> str | None:
    """The ISO 639-3 code for any common spelling (`de`, `deu`, `deu_Latn`), a macrolanguage's main member's."""
    import langcodes

    try:
        if not (language := langcodes.Language.get(code)).is_valid():
            return None
        three = language.to_alpha3()
    except (LookupError, ValueError):
        return None
    return _INDIVIDUAL.get(three, three)


@cache
def canonical(code: str) -> str:
    """One spelling for a language: its shortest code, with its script only where that is not its usual one."""
    import langcodes

    if not (three := iso_code(code)):
        return code
    language = langcodes.Language.get({member: whole for whole, member in _INDIVIDUAL.items()}.get(three, three))
    script = langcodes.Language.get(code).script
    return (
        f"{language.language}_{script}"
        if script not in (None, language.maximize().script, "Hang")
        else str(language.language)
    )


def main_script(lines: Iterable[str]) -> str:
    """The script of most letters in the first lines, as Unicode's character names have it."""
    letters = (letter for line in islice(lines, 1000) for letter in line if letter.isalpha())
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    return max(scripts, key=scripts.__getitem__, default="")


@cache
def _vectors(name: str) -> dict[str, NDArray[np.float32]]:
    """Each language's features: 1 if any source says so, 0 if all that know deny it, and -1 where none knows.

    Read from the package's files, since its class writes into its own folder, which fails on a shared install.
    """
    table, prefix = _FEATURES[name]
    with (files("urielplus") / "database" / "original_uriel" / f"{table}.npz").open("rb") as stream:
        arrays = np.load(stream)
        values = arrays["data"][:, np.char.startswith(arrays["feats"], prefix)].max(2).astype(np.int8)
        return dict(zip(arrays["langs"].tolist(), values, strict=True))


def distances(first: str, second: str) -> dict[str, float]:
    """Angular distances from 0 to 1, over the features known for both. One that URIEL cannot give is left out."""
    codes = iso_code(first), iso_code(second)
    result: dict[str, float] = {}
    if codes[0] is None or codes[1] is None:
        return result
    for name in _FEATURES:
        left, right = _vectors(name).get(codes[0]), _vectors(name).get(codes[1])
        if left is not None and right is not None:
            known = (left >= 0) & (right >= 0)
            u, v = left[known].astype(float), right[known].astype(float)
            if u.any() and v.any():
                result[name] = round(2 / np.pi * float(np.arccos(min(1, u @ v / np.sqrt(u @ u * (v @ v))))), 4)
    return result
