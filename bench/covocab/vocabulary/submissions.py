"""Find a tokenizer or a regime by name or path, and read what it says of itself. Never imports it."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import StringConstraints, ValidationError, model_validator

from covocab.base.errors import InputError, unknown
from covocab.base.files import check_file, read_text
from covocab.base.schema import HubName, Typed, explain, load_toml, read_toml
from covocab.base.storage import digest, sha256
from covocab.base.suites import suite_folders
from covocab.corpora.hub import commit_of
from covocab.records.experiment import Normalization, TokenizerFacts
from covocab.vocabulary.outputs import Outputs

TOKENIZER_SUFFIXES = (".toml", ".py", ".json", ".model")
READY_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
"""What models call their tokenizers, the most exact first."""
MAX_TOKENIZER_BYTES = 200 * 10**6


class TokenizerRecipe(Typed):
    """A `.toml` submission. docs/tokenizers.md explains each key."""

    author: str = ""
    description: str = ""
    link: str = ""
    algorithm: Literal["bpe", "unigram", "byte-bpe", "characters"] | None = None
    shared: bool = False
    normalization: Normalization = "nfkc"
    file: Annotated[str, StringConstraints(pattern=r"\.(json|model)$")] | None = None
    hub: HubName | None = None
    revision: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if sum(form is not None for form in (self.algorithm, self.file, self.hub)) != 1:
            raise ValueError("give one of `algorithm`, `file` and `hub`")
        if "normalization" in self.model_fields_set and not self.algorithm:
            raise ValueError("`normalization` goes with `algorithm`")
        if self.revision and not self.hub:
            raise ValueError("`revision` goes with `hub`")
        return self


@dataclass(frozen=True)
class Submission:
    """code: a hash of the recipe and its file, or of the Python source. recipe: None for Python code."""

    path: Path
    facts: TokenizerFacts
    code: str
    recipe: TokenizerRecipe | None

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.path)

    def unnormalized(self) -> "Submission":
        """An algorithm's recipe, made to leave the text as it is. Any other tokenizer is what it is."""
        if not self.recipe or not self.recipe.algorithm:
            return self
        return _from_recipe(self.path, self.recipe.model_copy(update={"normalization": "none"}))

    @property
    def per_language(self) -> bool:
        """Whether each language's cut is known not to depend on the other language."""
        return self.recipe is not None and not self.recipe.shared

    @property
    def resizable(self) -> bool:
        """Whether one language's tokenizer can be trained again at another size."""
        return self.per_language and self.recipe is not None and self.recipe.algorithm not in (None, "characters")


def submitted(kind: str, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """The files in suites/KIND by name. The working folder's come before the package's."""
    found = (path for folder in reversed(suite_folders()) for path in sorted((folder / kind).glob("[!._]*")))
    return {path.stem: path for path in found if path.suffix in suffixes}


def is_tokenizer(name: str) -> bool:
    """Whether a name or path is that of a tokenizer, and not of a suite or of records."""
    path = Path(name)
    if path.suffix == ".toml":
        keys = read_toml(path).keys()
        return bool(keys & TokenizerRecipe.model_fields.keys()) and not keys & {"kind", "source", "train"}
    named = name in submitted("tokenizers", TOKENIZER_SUFFIXES) or path.suffix in TOKENIZER_SUFFIXES
    return named or bool(saved_in(path) or _hub_name(name, Path()))


def find_tokenizer(name: str, folder: Path = Path()) -> Submission:
    """`name` is in suites/tokenizers, is a file or a model's folder below `folder`, or is OWNER/NAME on the hub."""
    if Path(name).suffix in TOKENIZER_SUFFIXES:
        return read_submission(folder / name)
    known = submitted("tokenizers", TOKENIZER_SUFFIXES)
    if path := known.get(name) or saved_in(folder / name):
        return read_submission(path)
    if found := _hub_name(name, folder):
        recipe = TokenizerRecipe(hub=found["hub"], revision=found["revision"])
        return _from_recipe(Path(f"{found['hub']}.toml"), recipe)
    raise InputError(
        f"{unknown('tokenizer', name, known)} Or give a file that ends in {', '.join(TOKENIZER_SUFFIXES)}, "
        "a folder that holds a tokenizer.json, or OWNER/NAME on the Hugging Face hub."
    )


def saved_in(folder: Path) -> Path | None:
    """The tokenizer in a model's folder."""
    return next(filter(Path.is_file, (folder / name for name in READY_FILES)), None)


def _hub_name(name: str, folder: Path) -> re.Match[str] | None:
    """What begins with a folder that is here is a path, and is never sent to the hub."""
    found = re.fullmatch(r"(?P<hub>(?P<owner>\w[\w.-]*)/[\w.-]+)(@(?P<revision>\S+))?", name)
    return found if found and not (folder / found["owner"]).exists() else None


def paper_tokenizer(normalization: Normalization = "nfkc") -> Submission:
    """One SentencePiece BPE model a language, whatever the working folder calls `bpe`."""
    return _from_recipe(Path("bpe"), TokenizerRecipe(algorithm="bpe", normalization=normalization))


def read_submission(path: Path) -> Submission:
    path = path.absolute()
    if path.suffix == ".py":
        code, tree = read_python(path, "train")
        return Submission(path, _facts(path, code, **_stated(tree)), code, None)
    recipe = load_toml(TokenizerRecipe, path) if path.suffix == ".toml" else TokenizerRecipe(file=path.name)
    return _from_recipe(path, recipe)


def _from_recipe(path: Path, recipe: TokenizerRecipe) -> Submission:
    stated = recipe.model_dump(include={"author", "description", "link"})
    if recipe.hub:
        recipe = recipe.model_copy(update={"revision": commit_of(recipe.hub, recipe.revision)})
        stated["hub"] = f"{recipe.hub}@{recipe.revision}"
    identity = recipe.model_dump(
        include={"algorithm", "shared", "normalization", "hub", "revision"}, exclude_defaults=True
    )
    if recipe.file:
        check_file(path.parent / recipe.file, MAX_TOKENIZER_BYTES)
        identity["file"] = sha256(path.parent / recipe.file)
    code = digest(identity)
    return Submission(path, _facts(path, code, **stated, pretrained=not recipe.algorithm), code, recipe)


def read_python(path: Path, function: str) -> tuple[str, ast.Module]:
    """The hash and syntax tree of a file that must define `function`."""
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    except (MemoryError, RecursionError):  # how Python's parser gives up
        raise InputError(f"{path} is nested too deeply.") from None
    names = {getattr(node, key, None) for node in ast.walk(tree) for key in ("name", "asname", "id")}
    if function not in names:
        raise InputError(f"{path} defines no function `{function}`. If it is a helper, begin its name with _.")
    return digest(source), tree


def constants(tree: ast.Module) -> dict[str, object]:
    """The names that a file sets to plain values at its top level."""
    found: dict[str, object] = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant(value)
            ):
                found[name] = value
    return found


def _stated(tree: ast.Module) -> dict[str, object]:
    description = " ".join((ast.get_docstring(tree) or "").split("\n\n")[0].split())[:500]
    stated = {key.lower(): value for key, value in constants(tree).items() if key in ("AUTHOR", "LINK", "PRETRAINED")}
    return stated | {"description": description}


def _facts(path: Path, code: str, **stated: object) -> TokenizerFacts:
    """Many files have one name. Their content tells them apart, since a folder's name may be private."""
    name = f"tokenizer-{code[:6]}" if path.name in READY_FILES else path.stem
    try:
        return TokenizerFacts.model_validate({"name": name, **stated})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
