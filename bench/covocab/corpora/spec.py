"""How a suite describes a corpus."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from covocab.errors import unknown
from covocab.schema import Typed

MAX_PAIRS = 20_000_000
"""The most pairs in a corpus after sampling and weighting."""

Fraction = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


@cache
def catalog() -> dict[str, dict[str, Any]]:
    """The corpora that a suite can name with `corpus`."""
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))


class File(Typed):
    """A local file, or a download pinned by its checksum."""

    path: Path | None = None
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s\[\]]+$")] | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)] | None = None
    member: str | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"url" if "://" in value else "path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _beside_the_suite(cls, path: Path, info: ValidationInfo) -> Path:
        home = Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path
        return Path((info.context or {}).get("folder", ""), home)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either `path` or `url`")
        if self.url and not self.sha256:
            raise ValueError('a download needs its checksum: { url = "...", sha256 = "..." }')
        return self

    @property
    def name(self) -> str:
        """What messages call the file: its path, or its address without password or query."""
        if self.url is None:
            return str(self.path)
        address = urlsplit(self.url)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"


class Invented(Typed):
    """The dials of an invented language. With none turned it is the reference language."""

    domain: Literal["news", "talk"]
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
    """Parallel text from two files, a table, an invented language or several parts."""

    source: File | None = None
    target: File | None = None
    table: File | None = None
    columns: tuple[Annotated[int, Field(ge=1)] | str, Annotated[int, Field(ge=1)] | str] | None = None
    quoted: bool | None = None
    invented: Invented | None = None
    parts: Annotated[tuple["Corpus", ...], Field(min_length=1)] | None = None
    corpus: str | None = None
    lines: Annotated[int, Field(ge=1, le=MAX_PAIRS)] | None = None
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
            if (name := str(value["corpus"])) not in catalog():
                raise ValueError(unknown("corpus", name, catalog()))
            if catalog()[name].keys() & value.keys() & {"source", "target", "parts"}:
                raise ValueError("`corpus` names the files, so it takes no `source`, `target` or `parts`")
            value = catalog()[name] | value
        if "table" in value and {"source", "target"} <= value.keys():
            value = dict(value)
            value["columns"] = (value.pop("source"), value.pop("target"))
        return value

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [self.source or self.target, self.table or self.columns, self.invented, self.parts]
        whole = (self.source and self.target) or (self.table and self.columns) or self.invented or self.parts
        if sum(form is not None for form in forms) != 1 or not whole:
            raise ValueError(
                "give `source` and `target` files, a `table` with `source` and `target` columns, "
                "a `corpus` by name, `invented` or `parts`"
            )
        if self.columns and self.columns[0] == self.columns[1]:
            raise ValueError("`source` and `target` are the same column")
        if self.invented and not self.lines:
            raise ValueError("an invented corpus needs `lines`")
        if (self.lines or 0) * self.weight > MAX_PAIRS:
            raise ValueError(f"`lines` times `weight` is past the limit of {MAX_PAIRS:,} pairs")
        return self

    def walk(self) -> Iterator["Corpus"]:
        """This corpus and all its parts."""
        yield self
        for part in self.parts or ():
            yield from part.walk()

    def files(self) -> list[File]:
        return [file for part in self.walk() for file in (part.source, part.target, part.table) if file]

    @property
    def name(self) -> str:
        return self.corpus or " and ".join(file.name for file in self.files()[:2]) or "the invented corpus"

    @property
    def may_show(self) -> bool:
        """Whether a local site may show sentences of this corpus."""
        if self.show_text is not None:
            return self.show_text
        return all(part.may_show for part in self.parts) if self.parts else self.invented is not None
