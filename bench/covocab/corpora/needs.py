"""All that a set of cases reads from outside, so that it can be downloaded ahead."""

from collections.abc import Callable
from typing import NamedTuple

from covocab.base.cache import NotBuilt, only_cached
from covocab.corpora.download import fetch, is_here
from covocab.corpora.spec import File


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
