"""The two kinds of suite behind one interface: their cases, and what those download."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from covocab.cases import Case, load_cases
from covocab.corpora.datasets import fetch_dataset
from covocab.corpora.download import fetch, is_here
from covocab.corpora.spec import File
from covocab.errors import InputError
from covocab.schema import read_toml
from covocab.storage import NotBuilt, only_cached
from covocab.transfer.cases import TransferCase, load_transfer_cases
from covocab.transfer.models import model_folder
from covocab.transfer.splits import load_splits
from covocab.vocabulary.tokenizers import fetch_from_hub

AnyCase = Case | TransferCase


def load_any_cases(path: Path, tokenizers: Sequence[str] = ()) -> Sequence[AnyCase]:
    if read_toml(path).get("kind") != "transfer":
        return load_cases(path, tokenizers)
    if tokenizers:
        raise InputError(f"--tokenizer is for translation suites; the encoders of {path} bring their own.")
    return load_transfer_cases(path)


class Needs(NamedTuple):
    """What cases read. data_sets, models: each function downloads one, unless the cache has it."""

    terms: list[str]
    files: list[File]
    data_sets: list[Callable[[], object]]
    models: list[Callable[[], object]]

    @property
    def data_is_here(self) -> bool:
        try:
            with only_cached():
                for get in self.data_sets:
                    get()
        except NotBuilt:
            return False
        return all(map(is_here, self.files))

    def fetch(self) -> int:
        """Returns how many things are downloads."""
        files = {fetch(file) for file in self.files if file.url}
        return len(files) + len([get() for get in (*self.data_sets, *self.models)])


def needs(cases: Sequence[AnyCase]) -> Needs:
    found = Needs([], [], [], [])
    if translations := [case for case in cases if isinstance(case, Case)]:
        corpora = translations[0].suite.corpora({case.auxiliary for case in translations})
        parts = [part for corpus in corpora for part in corpus.walk()]
        found.terms.extend(part.terms for part in parts if part.terms)
        found.files.extend(file for corpus in corpora for file in corpus.files())
        found.data_sets.extend(partial(fetch_dataset, part) for part in parts if part.revision)
        tokenizers = {case.tokenizer for case in translations}
        found.models.extend(partial(fetch_from_hub, one) for one in tokenizers if one.recipe and one.recipe.hub)
    grids = {case.grid for case in cases if isinstance(case, TransferCase)}
    for task in {grid.task_name: grid.task for grid in grids}.values():
        found.terms.extend(filter(None, [task.terms]))
        for language in {*task.chosen("train"), *task.chosen("test")}:
            found.files.extend(task.languages[language].files())
            found.data_sets.extend([partial(load_splits, task, language)] * bool(task.languages[language].revision))
    found.models.extend(partial(model_folder, encoder) for encoder in {grid.encoder for grid in grids} if encoder.name)
    return found
