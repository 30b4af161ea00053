"""What is done with a translation suite's cases besides training them: export, import and further metrics."""

import glob
import sys
from collections.abc import Iterator
from pathlib import Path

from covocab.base.errors import CaseError, InputError
from covocab.base.storage import write_atomically
from covocab.experiment.cases import Case
from covocab.records.experiment import MAX_ADDED, ExperimentRecord, suite_elsewhere
from covocab.records.references import References
from covocab.runner.run import Run
from covocab.runner.slots import Slot
from covocab.translation import added_metric, export, importing
from covocab.translation.added_metric import Scorer, TestSet
from covocab.translation.encoding import encode
from covocab.translation.importing import CaseElsewhere


def export_run(run: Run, out: Path) -> list[Path]:
    cases = _exportable(run)
    export.check_destination(out)
    run.show_terms()
    run.check()
    for name in export.restricted(cases):
        _say(f"warning: {out} gets the text of {name}, which must not be republished. Keep the folder private.")
    return export.export_cases(cases, out)


def import_run(run: Run, folder: Path, trainer: str) -> list[Slot]:
    """Returns the slots that now have a record. One unusable file stops the import before anything is saved."""
    importing.check_trainer(trainer)
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Give the one that `covocab export` wrote.")
    found = [(case, path) for case in _exportable(run) if (path := importing.find_translations(folder, case))]
    if not found:
        example = folder / run.slots[0].case.name / importing.FILES[0]
        raise InputError(f"{folder} has no translations for the cases of {run.path}, such as {example}.")
    translated = [(case, importing.read_translations(path, case)) for case, path in found]
    if left := len(run.slots) - len(found):
        _say(f"{left:,} of {len(run.slots):,} cases have no translations in {folder} yet.")
    slots, tests = [], _TestSets()
    for case, lines in translated:
        slot = Slot(run.results, elsewhere := CaseElsewhere.of(case, trainer))
        slots.append(slot)
        _store(slot, importing.record_of(elsewhere, encode(case), lines, tests.of(case).references), lines)
    return slots


def _store(slot: Slot, record: ExperimentRecord, translations: list[str]) -> None:
    """The same translations again change nothing, so the record keeps its date and its added metrics."""
    path, text = slot.folder.translations, "".join(f"{line}\n" for line in translations).encode()
    if earlier := slot.record():
        if earlier.blocks == record.blocks and path.exists() and path.read_bytes() == text:
            return
        _say(f"{slot.case.name}: these translations replace those that were imported as {record.trainer} before.")
    write_atomically(path, text)
    slot.save(record)


def score_run(run: Run, path: Path, python: Path | None) -> tuple[list[Slot], dict[str, str]]:
    """Add a metric to the finished cases, imported ones too. Returns their slots, and by name why any failed."""
    from tqdm import tqdm

    file, tests = added_metric.read_metric(path), _TestSets()
    finished = [(case, slot) for case, slot in _every_slot(run) if slot.status == "done"]
    if not finished:
        raise InputError(f"no case of {run.path} has a record in {run.results}. `covocab run` trains them.")
    if 0 < (left := sum(slot.status != "done" for slot in run.slots)) < len(run.slots):
        _say(f"{left:,} of {len(run.slots):,} cases are not trained yet, and get no {file.name}.")
    faults = {}
    with added_metric.running(file, python) as scorer:
        try:
            version = scorer.version(tests.of(finished[0][0]))
        except CaseError as error:
            raise InputError(str(error)) from None
        for case, slot in tqdm(finished, file.name, unit="case", leave=False, disable=None, delay=1):
            try:
                _add(scorer, version, slot, tests.of(case))
            except CaseError as error:
                faults[f"{slot.case.suite_name}, {case.name}"] = str(error)
    return [slot for _, slot in finished], faults


def _add(scorer: Scorer, version: str, slot: Slot, test: TestSet) -> None:
    record, name = slot.record(), scorer.file.name
    assert isinstance(record, ExperimentRecord)
    if len(record.added.keys() | {name}) > MAX_ADDED:
        raise CaseError(f"a record holds at most {MAX_ADDED} added metrics.")
    added = scorer.score(test, test.translations(slot.folder, record), version)
    record = slot.record()  # anew, since another command may have added its own metric meanwhile
    assert isinstance(record, ExperimentRecord)
    if record.added.get(name) != added:
        slot.save(record.model_copy(update={"added": record.added | {name: added}}))


def _every_slot(run: Run) -> Iterator[tuple[Case, Slot]]:
    cases = _cases(run)
    yield from zip(cases, run.slots, strict=True)
    start = suite_elsewhere(cases[0].suite_name, "")
    for folder in sorted(run.results.glob(f"{glob.escape(start)}*")):
        trainer = folder.name.removeprefix(start)
        yield from ((case, Slot(run.results, CaseElsewhere.of(case, trainer))) for case in cases)


def _cases(run: Run) -> list[Case]:
    if not (cases := [slot.case for slot in run.slots if isinstance(slot.case, Case) and slot.case.suite.target]):
        raise InputError(f"{run.path} is not a translation suite.")
    return cases


def _exportable(run: Run) -> list[Case]:
    if any(case.suite.child or case.suite.produces_own for case in _cases(run)):
        raise InputError(f"{run.path}: another trainer can take only cases with one stage, shared on the source side.")
    return _cases(run)


class _TestSets:
    """Reads and prepares each test set once."""

    def __init__(self) -> None:
        self._read: dict[str, TestSet] = {}

    def of(self, case: Case) -> TestSet:
        test = case.selected("test")
        if test.fingerprint not in self._read:
            given, wanted = (test.target, test.source) if case.suite.produces_own else (test.source, test.target)
            self._read[test.fingerprint] = TestSet(list(given), References(list(wanted), case.suite.direction[1]))
        return self._read[test.fingerprint]


def _say(message: str) -> None:
    print(message, file=sys.stderr)
