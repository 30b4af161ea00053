"""One command's view of a suite: its chosen cases in a results folder."""

import sys
from collections.abc import Sequence
from pathlib import Path

from covocab import workers
from covocab.cases import load_cases
from covocab.corpora.download import fetch, location
from covocab.corpora.spec import Corpus
from covocab.execution import prepare_all
from covocab.results import Slot
from covocab.storage import write_atomically
from covocab.suite import find_suite
from covocab.vocabulary.tokenizers import fetch_from_hub


class Run:
    def __init__(
        self, suite: str, results: Path, tokenizers: Sequence[str] = (), expression: str | None = None
    ) -> None:
        self.path, self.tokenizers = find_suite(suite), tokenizers
        cases = load_cases(self.path, tokenizers)
        if expression:
            names = workers.matching(self.path, tokenizers, expression)
            cases = [case for case in cases if case.name in names]
        self.slots = [Slot(results, case) for case in cases]

    def _corpora(self) -> list[Corpus]:
        return self.slots[0].case.suite.corpora({slot.case.auxiliary for slot in self.slots})

    @property
    def fetched(self) -> bool:
        return all(location(file).exists() for corpus in self._corpora() for file in corpus.files() if file.url)

    def show_terms(self) -> None:
        for terms in dict.fromkeys(part.terms for corpus in self._corpora() for part in corpus.walk() if part.terms):
            print(f"Terms: {terms}", file=sys.stderr)

    def fetch(self) -> int:
        """Download every corpus and tokenizer. Returns the number of files."""
        self.show_terms()
        files = {file for corpus in self._corpora() for file in corpus.files() if file.url}
        for file in files:
            fetch(file)
        tokenizers = {slot.case.tokenizer for slot in self.slots}
        return len(files) + len([fetch_from_hub(one) for one in tokenizers if one.recipe and one.recipe.hub])

    def prepare(self) -> list[Slot]:
        """Build what the cases without a record need. Returns those that can be trained."""
        pending = [slot for slot in self.slots if slot.record() is None]
        if not pending:
            return []
        self.show_terms()
        print(f"{self.path.stem}: preparing {len(pending):,} of {len(self.slots):,} cases.", file=sys.stderr)
        faults = prepare_all([slot.case for slot in pending])
        for slot in pending:
            if slot.case.name in faults:
                write_atomically(slot.log, f"{faults[slot.case.name]}\n")
        for fault in dict.fromkeys(faults.values()):
            print(f"failed: {fault}", file=sys.stderr)
        return [slot for slot in pending if slot.case.name not in faults]

    def carry_out(self, count: int | None, device: str, stop_early: bool) -> None:
        if pending := self.prepare():
            usual = workers.default_workers(device)
            workers.run_slots(self.path, pending, self.tokenizers, count or usual, device, stop_early)
