"""Language codes, scripts, and distances in URIEL (Littell et al. 2017; URIEL+, Khan et al. 2025)."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from langcodes import Language

_INDIVIDUAL = {"zho": "cmn", "ara": "arb", "swa": "swh", "nor": "nob", "fas": "pes", "msa": "zsm", "est": "ekk"}
"""Each macrolanguage whose code is commonly used for its main member, and that member."""
_WHOLE = {member: whole for whole, member in _INDIVIDUAL.items()}
_REGIONAL = {("fa", "AF"): "prs", ("sw", "CD"): "swc", ("sr", "ME"): "cnr"}
"""Languages that have an ISO 639-3 code, but that langcodes writes as another language with a region."""
_FEATURES = {"genetic_distance": ("family_features", "F_"), "syntactic_distance": ("features", "S_")}


def _parsed(code: str) -> "Language | None":
    import langcodes

    try:
        language = langcodes.Language.get(code)
        return language if language.language and language.is_valid() and language.to_alpha3() else None
    except (LookupError, ValueError):
        return None


@cache
def iso_code(code: str) -> str | None:
    """The ISO 639-3 code for any common spelling (`de`, `deu`, `deu_Latn`), a macrolanguage's main member's."""
    if not (language := _parsed(code)):
        return None
    three = language.to_alpha3()
    return _REGIONAL.get((str(language.language), str(language.territory))) or _INDIVIDUAL.get(three, three)


@cache
def canonical(code: str) -> str:
    """One spelling for a language, so that two codes name the same language exactly if theirs are equal.

    It is the shortest code, then the script unless that is the usual one, then any region or variety: `deu_Latn`
    gives `de`, and `pt-BR` gives `pt_BR`, which is not `pt`. A name that is no language code comes back as it is.
    """
    language, three = _parsed(code), iso_code(code)
    if not language or not three:
        return code
    plain = language.get(_WHOLE.get(three, three))
    regional = three in _REGIONAL.values()
    usual = plain.update_dict({"territory": language.territory}).maximize().script
    parts = [
        three if regional else plain.language,
        *(language.extlangs or ()),
        None if language.script in (usual, "Hang") else language.script,  # FLORES writes Korean as kor_Hang
        None if regional else language.territory,
        *(language.variants or ()),
        *(language.extensions or ()),
        language.private,
    ]
    return "_".join(filter(None, parts)).replace("-", "_")


def same_language(first: str, second: str) -> bool:
    return first == second or canonical(first) == canonical(second)


def spelling_among(code: str, spellings: Collection[str]) -> str | None:
    """How `spellings` has the language `code`, if exactly one of them names it."""
    if code in spellings:
        return code
    found = [spelling for spelling in spellings if same_language(spelling, code)]
    return found[0] if len(found) == 1 else None


def two_letter(code: str) -> str:
    """The ISO 639-1 code if that says the same (`nob_Latn` gives `nb`), and otherwise `code`."""
    language = _parsed(code) if len(code) > 2 else None
    short = str(language.language) if language else code
    return short if len(short) == 2 and same_language(short, code) else code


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


def _features(name: str, code: str) -> NDArray[np.float32] | None:
    """URIEL has some facts only under the macrolanguage: it gives Norwegian a family, and Bokmål none."""
    found = (_vectors(name).get(one, np.zeros(1, np.float32)) for one in (code, _WHOLE.get(code, code)))
    return next((vector for vector in found if (vector > 0).any()), None)


@cache
def _group_sizes() -> NDArray[np.int64]:
    """How many languages each group of the family tree holds."""
    return np.asarray(np.count_nonzero(np.array(list(_vectors("genetic_distance").values())) > 0, 0))


def family(code: str) -> str | None:
    """A key that the languages of one family have in common. None for a name that is no language's code.

    Indo-European counts by its branches, such as Germanic, since most samples of languages lie mostly within it.
    A language that URIEL does not place is a family of its own.
    """
    if not (three := iso_code(code)):
        return None
    if (vector := _features("genetic_distance", three)) is None:
        return three
    top, *below = sorted(np.flatnonzero(vector > 0).tolist(), key=lambda group: -_group_sizes()[group])
    return str(below[0] if below and _vectors("genetic_distance")["eng"][top] > 0 else top)


def families(codes: Iterable[str]) -> dict[str, str] | None:
    """Each code's family, if all of them are languages' codes."""
    codes = set(codes)
    return {code: str(family(code)) for code in codes} if all(map(iso_code, codes)) else None


def distances(first: str, second: str) -> dict[str, float]:
    """Angular distances from 0 to 1, over the features known for both. One that URIEL cannot give is left out."""
    codes = iso_code(first), iso_code(second)
    result: dict[str, float] = {}
    if codes[0] is None or codes[1] is None:
        return result
    for name in _FEATURES:
        left, right = _features(name, codes[0]), _features(name, codes[1])
        if left is not None and right is not None:
            known = (left >= 0) & (right >= 0)
            u, v = left[known].astype(float), right[known].astype(float)
            if u.any() and v.any():
                result[name] = round(2 / np.pi * float(np.arccos(min(1, u @ v / np.sqrt(u @ u * (v @ v))))), 4)
    return result
