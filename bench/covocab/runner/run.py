"""One command's view of a suite: its chosen cases in a results folder."""

import glob
import sys
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from covocab.base.errors import InputError, unknown
from covocab.base.storage import write_atomically
from covocab.base.suites import find_suite
from covocab.corpora.needs import Needs
from covocab.model.gpus import check_device_name
from covocab.records.folder import CaseFolder
from covocab.runner import workers
from covocab.runner.kinds import suite_kind
from covocab.runner.placement import place
from covocab.runner.slots import Slot


class Run:
    def __init__(
        self, suite: str, results: Path, tokenizers: Sequence[str] = (), expression: str | None = None
    ) -> None:
        self.path, self.results, self.tokenizers = find_suite(suite), results, tokenizers
        self.kind = suite_kind(self.path)
        self.slots = [Slot(results, case) for case in self.kind.load_cases(self.path, tokenizers)]
        if expression:
            self.only(workers.matching(self.path, tokenizers, expression))

    def only(self, names: Collection[str]) -> Self:
        """Keep the cases of these names."""
        known = {slot.case.name for slot in self.slots}
        for name in (wanted := set(names)) - known:
            raise InputError(f"{self.path}: {unknown('case', name, known)}")
        self.slots = [slot for slot in self.slots if slot.case.name in wanted]
        return self

    @cached_property
    def needs(self) -> Needs:
        return self.kind.needs([slot.case for slot in self.slots])

    def show_terms(self) -> None:
        for terms in dict.fromkeys(self.needs.terms):
            print(f"Terms: {terms}", file=sys.stderr)

    @cached_property
    def pending(self) -> list[Slot]:
        """The cases that had no record when this was first asked. The others' records are brought up to date."""
        pending = []
        for slot in self.slots:
            if not slot.renew():
                pending.append(slot)
            if slot.folder.checkpoint.exists() and slot.status == "done":  # killed between the record and the tidying
                slot.folder.tidy()
        return pending

    def prepare(self) -> list[Slot]:
        """Build what the cases without a record need. Returns those that can be trained."""
        if not (pending := self.pending):
            return []
        self.show_terms()
        print(f"{self.path.stem}: preparing {len(pending):,} of {len(self.slots):,} cases.", file=sys.stderr)
        faults = self.kind.prepare([slot.case for slot in pending])
        for slot in pending:
            if slot.case.name in faults:
                write_atomically(slot.folder.log, f"{faults[slot.case.name]}\n")
        for fault in dict.fromkeys(faults.values()):
            print(f"failed: {fault}", file=sys.stderr)
        return [slot for slot in pending if slot.case.name not in faults]

    def check(self) -> str:
        """Build all that the cases need, but train nothing. Returns what to tell the user."""
        if faults := self.kind.prepare([slot.case for slot in self.slots]):
            raise InputError("\n".join(dict.fromkeys(faults.values())))
        return f"{self.path} is valid, and has {len(self.slots):,} cases."

    def carry_out(self, count: int | None, device: str, stop_early: bool) -> None:
        """A device that cannot be used is refused before the data is prepared, which can take hours."""
        check_device_name(device)
        earlier = list(self.results.glob(f"{glob.escape(self.path.stem)}/*.jsonl"))
        placement = place(device if self.pending else "cpu", count)
        if ready := self.prepare():
            print(placement.announcement(len(ready)), file=sys.stderr)
            workers.run_slots(self.path, ready, self.tokenizers, placement, stop_early)
        if replaced := sum(not path.exists() for path in earlier):
            print(
                f"Set aside {replaced:,} of the earlier records, since their cases' text, code or release has "
                f"changed. Each is kept as {CaseFolder(self.results, 'ID').superseded}.",
                file=sys.stderr,
            )
