"""How a suite describes a corpus."""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from covocab.base.errors import unknown
from covocab.base.languages import same_language, spelling_among, two_letter
from covocab.base.schema import Typed
from covocab.base.suites import Seed

MAX_PAIRS = 20_000_000
"""The most pairs in a corpus after sampling and weighting."""

OPUS = "https://object.pouta.csc.fi"

_PACKING = re.compile(r"(\.(txt|sgm|gz|bz2|xz|zip))+$")

Word = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$")]
Fraction = Annotated[float, Field(ge=0, le=1)]


@cache
def catalog() -> dict[str, dict[str, Any]]:
    """The corpora that a suite can name with `corpus`."""
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))


def located(path: Path, info: ValidationInfo) -> Path:
    home = Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path
    return Path((info.context or {}).get("folder", ""), home)


def pinned_or_local(name: str, info: ValidationInfo) -> str:
    """A data set's name on the hub if the entry has a `revision`, or else its folder."""
    if info.data.get("revision"):
        return name
    if not (folder := located(Path(name), info)).is_dir():
        raise ValueError(f"{folder} is no folder, and a data set on the hub needs its `revision`")
    return str(folder)


def _opus_files(entry: dict[str, Any]) -> dict[str, Any]:
    """OPUS keeps a language pair in one archive, named for the codes in alphabetical order."""
    if "version" not in entry or entry.keys() & {"source", "target"}:
        raise ValueError('`opus` takes a `version` and no files: { opus = "Europarl", version = "v8" }')
    name, languages = entry["opus"], _two_codes(entry)
    pair = "-".join(sorted(languages))
    archive = {"url": f"{OPUS}/OPUS-{name}/{entry['version']}/moses/{pair}.txt.zip", "sha256": entry.get("sha256")}
    source, target = (archive | {"member": f"{name}.{pair}.{language}"} for language in languages)
    terms = f"{name} {entry['version']} from OPUS (Tiedemann 2012); its archive holds the terms."
    rest = {key: value for key, value in entry.items() if key != "sha256"}
    return {"terms": terms} | rest | {"source": source, "target": target}


def with_languages(entry: Any, source: Any, target: Any, only: str | None = None) -> Any:
    """Tell a corpus and its parts which languages the suite wants of it, unless it says so itself.

    only: the one language whose side will be read. A catalog entry that has it may have any other beside it.
    """
    if isinstance(entry, list):
        return [with_languages(part, source, target, only) for part in entry]
    if not isinstance(entry, dict) or not isinstance(source, str) or not isinstance(target, str):
        return entry
    languages = [source, target]
    own = catalog().get(str(entry.get("corpus")), {}).get("languages", ())
    if "opus" in entry:
        languages = [two_letter(code).replace("-", "_") for code in languages]
    elif only and (spelt := spelling_among(only, own)):
        languages = [spelt, *(code for code in own if code != spelt)]
        languages = languages if only == source else languages[::-1]
    inner = {"valid": with_languages(entry["valid"], source, target)} if "valid" in entry else {}
    if "parts" in entry:
        passed = (*_two_codes(entry), None) if "languages" in entry else (source, target, only)
        inner["parts"] = with_languages(entry["parts"], *passed)
    return {"languages": languages} | entry | inner


def _two_codes(entry: dict[str, Any]) -> tuple[str, str]:
    languages = entry.get("languages")
    if not isinstance(languages, list | tuple) or len(languages) != 2:
        raise ValueError('`languages` are two codes, such as ["de", "en"]')
    return str(languages[0]), str(languages[1])


def _from_catalog(entry: dict[str, Any]) -> dict[str, Any]:
    """The catalog's files, in the direction that the entry's `languages` ask for."""
    if (name := str(entry["corpus"])) not in catalog():
        raise ValueError(unknown("corpus", name, catalog()))
    if entry.keys() & {"source", "target", "parts"}:
        raise ValueError("`corpus` names the files, so it takes no `source`, `target` or `parts`")
    known = catalog()[name]
    if "locales" in known:
        return _from_massive(known, entry)
    own, asked = known["languages"], _two_codes(known | entry)
    if all(map(same_language, asked, own)):
        return known | entry
    if all(map(same_language, asked, reversed(own))):
        return _turned(known) | entry
    raise ValueError(
        f"{name} holds {own[0]} and {own[1]}, but {asked[0]} and {asked[1]} are asked of it. Choose another corpus "
        f'or, if those are your names for its languages, add `languages = ["{own[0]}", "{own[1]}"]`, source first'
    )


def _from_massive(known: dict[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
    scenarios = entry.get("scenarios")
    chosen = {"split": [entry.get("split", "train")], "scenario": scenarios if isinstance(scenarios, list) else []}
    for key, values in chosen.items():
        for value in values:
            if value not in known[f"{key}s"]:
                raise ValueError(unknown(key, str(value), known[f"{key}s"]))
    locales = [_locale(code, known["locales"]) for code in _two_codes(entry)]
    return {"terms": known["terms"], "show_text": True} | entry | {"locales": locales}


def _locale(code: str, locales: Collection[str]) -> str:
    """A code with no region finds the language's only locale."""
    found = [
        locale for locale in locales if same_language(code, locale) or same_language(code, locale.partition("-")[0])
    ]
    if len(found) != 1:
        raise ValueError(f"massive has no one locale for {code}; choose from {', '.join(found or locales)}")
    return found[0]


def _turned(entry: dict[str, Any]) -> dict[str, Any]:
    if "parts" in entry:
        return entry | {"parts": [_turned(part) for part in entry["parts"]]}
    return entry | {"source": entry["target"], "target": entry["source"]}


class File(Typed):
    """A local file or a download. member, password: for an archive."""

    path: Path | None = None
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s\[\]]+$")] | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)] | None = None
    member: str | None = None
    password: str | None = Field(default=None, repr=False)

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"url" if "://" in value else "path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _beside_the_suite(cls, path: Path, info: ValidationInfo) -> Path:
        return located(path, info)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either `path` or `url`")
        return self

    @property
    def name(self) -> str:
        """What messages call the file: its path, or its address without password or query."""
        if self.url is None:
            return str(self.path)
        address = urlsplit(self.url)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"

    @property
    def full_name(self) -> str:
        """With the member of an archive, whose suffix tells the format."""
        return f"{self.name}/{self.member}" if self.member else self.name


class Invented(Typed):
    """The dials of an invented language. With none turned it is the reference language."""

    domain: Literal["news", "talk", "names"]
    cognates: Fraction = 1.0
    false_friends: Fraction = 0.0
    word_order: Literal["svo", "sov", "vso"] = "svo"
    script: Literal["latin", "cyrillic"] = "latin"

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.cognates + self.false_friends > 1 + 1e-9:
            raise ValueError("`cognates` (default 1) and `false_friends` add up to more than 1")
        return self


class Corpus(Typed):
    """Parallel text from two files, a table, OPUS, a data set, an invented language or several parts.

    text: a file in one language alone, which stands for both sides. With `lines = 0` a corpus is empty.
    """

    source: File | None = None
    target: File | None = None
    table: File | None = None
    text: File | None = None
    columns: tuple[Annotated[int, Field(ge=1)] | str, Annotated[int, Field(ge=1)] | str] | None = None
    quoted: bool | None = None
    invented: Invented | None = None
    parts: Annotated[tuple["Corpus", ...], Field(min_length=1)] | None = None
    corpus: str | None = None
    opus: Word | None = None
    version: Word | None = None
    revision: str | None = None
    dataset: str | None = None
    config: str | None = None
    split: str = "train"
    locales: tuple[str, str] | None = None
    scenarios: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    languages: tuple[Word, Word] | None = None
    lines: Annotated[int, Field(ge=0, le=MAX_PAIRS)] | None = None
    seed: Seed = 0
    weight: Annotated[int, Field(ge=1, le=1000)] = 1
    drop_leaks: bool = True
    terms: str | None = None
    show_text: bool | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, list):
            return {"parts": value}
        if not isinstance(value, dict):
            return value
        if "corpus" in value:
            value = _from_catalog(value)
        if "opus" in value:
            value = _opus_files(value)
        if value.keys() & {"table", "dataset"} and {"source", "target"} <= value.keys():
            value = dict(value)
            value["columns"] = (value.pop("source"), value.pop("target"))
        return value

    _pinned_or_local = field_validator("dataset")(pinned_or_local)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [self.source or self.target, self.table, self.dataset, self.invented, self.parts, self.locales]
        forms.append(self.text)
        halves = bool(self.source) != bool(self.target) or bool(self.table and not (self.columns or self.languages))
        stray = self.columns and not (self.table or self.dataset)
        if sum(form is not None for form in forms) != 1 or halves or stray:
            raise ValueError(
                "give `source` and `target` files, a `table` with `source` and `target` columns, "
                "a `corpus` by name, `opus`, `dataset`, `invented`, `text` or `parts`"
            )
        owners = {"version": ["opus"], "revision": ["dataset"], "config": ["dataset"], "split": ["dataset", "massive"]}
        for key, names in (owners | {"scenarios": ["massive"], "locales": ["massive"]}).items():
            if key in self.model_fields_set and not any(
                name == self.corpus or getattr(self, name, None) for name in names
            ):
                raise ValueError(f"`{key}` goes with `{'` or `'.join(names)}`")
        if self.columns and self.columns[0] == self.columns[1]:
            raise ValueError("`source` and `target` are the same column")
        if self.invented and self.lines is None:
            raise ValueError("an invented corpus needs `lines`")
        if (self.lines or 0) * self.weight > MAX_PAIRS:
            raise ValueError(f"`lines` times `weight` is past the limit of {MAX_PAIRS:,} pairs")
        return self

    @model_validator(mode="after")
    def _not_crossed(self) -> Self:
        names, asked = self.side_names, self.languages
        if not names or not asked or names == asked or same_language(*asked):
            return self
        if all(map(same_language, names, reversed(asked))):
            raise ValueError(
                f"the suite translates {asked[0]} to {asked[1]}, but `source` is named for {names[0]} "
                f"and `target` for {names[1]}. Swap them"
            )
        return self

    @property
    def side_names(self) -> tuple[str, ...] | None:
        """What the user's own corpus calls its sides, often a language's code: its columns, or its files' endings."""
        if self.columns:
            return tuple(map(str, self.columns))
        if self.source and self.target and not (self.corpus or self.opus):
            return tuple(Path(_PACKING.sub("", file.full_name)).suffix[1:] for file in (self.source, self.target))
        return None

    @property
    def is_empty(self) -> bool:
        return self.lines == 0 or bool(self.parts and all(part.is_empty for part in self.parts))

    @property
    def multi_parallel(self) -> bool:
        """Whether it has the same sentences in other languages too."""
        return any(part.locales for part in self.walk())

    def turned(self) -> Self:
        """With its sides swapped. An invented corpus has its own language first whichever way it is asked for."""
        pairs = {key: getattr(self, key) for key in ("columns", "languages", "locales")}
        changes: dict[str, object] = {key: pair[::-1] for key, pair in pairs.items() if pair}
        changes |= {"parts": tuple(part.turned() for part in self.parts)} if self.parts else {}
        return self.model_copy(update=changes | {"source": self.target, "target": self.source})

    def walk(self) -> Iterator["Corpus"]:
        """This corpus and all its parts."""
        yield self
        for part in self.parts or ():
            yield from part.walk()

    def files(self) -> list[File]:
        return [file for part in self.walk() for file in (part.source, part.target, part.table, part.text) if file]

    @property
    def name(self) -> str:
        files = " and ".join(dict.fromkeys(file.name for file in self.files()[:2]))
        return self.corpus or self.dataset or files or "the invented corpus"

    @property
    def may_show(self) -> bool:
        """Whether a local site may show sentences of this corpus."""
        if self.show_text is not None:
            return self.show_text
        return all(part.may_show for part in self.parts) if self.parts else self.invented is not None


NO_TEXT = Corpus.model_construct(lines=0, show_text=True)
"""Stands for a corpus that a suite leaves out."""
