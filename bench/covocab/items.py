"""A suite as a pytest file, and its cases as items."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from covocab.cases import load_cases
from covocab.errors import CaseError, InputError
from covocab.execution import execute, prepare_all
from covocab.results import Slot


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        option = self.config.getoption
        try:
            cases = load_cases(self.path, option("covocab_tokenizer"))
        except InputError as error:
            raise self.CollectError(str(error)) from None
        if option("covocab_cases"):
            wanted = set(Path(option("covocab_cases")).read_text(encoding="utf-8").split())
            cases = [case for case in cases if case.name in wanted]
        results = self.config.invocation_params.dir / option("covocab_results")
        self.slots = {case.name: Slot(results, case) for case in cases}
        self.failed: dict[str, str] = {}
        for name, slot in self.slots.items():
            yield pytest.Function.from_parent(self, name=name, callobj=self._test(slot))

    def setup(self) -> None:
        chosen = [self.slots[item.name] for item in self.session.items if item.parent is self]
        try:
            self.failed = prepare_all([slot.case for slot in chosen if slot.record() is None])
        except InputError as error:
            pytest.exit(str(error), returncode=2)

    def _test(self, slot: Slot) -> Callable[..., None]:
        def test(benchmark: Any) -> None:
            if slot.record():
                pytest.skip("already has a record")
            fault = self.failed.get(slot.case.name)
            if fault is None:
                try:
                    record = benchmark.pedantic(execute, (slot, self.config.getoption("covocab_device")), rounds=1)
                    benchmark.extra_info.update(record.scores.model_dump(), id=record.id)
                    return
                except CaseError as error:
                    fault = str(error)
            pytest.fail(fault, pytrace=False)

        return test
