"""A suite as a pytest file, and its cases as items."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from covocab.base.collecting import collect_seldom
from covocab.base.errors import CaseError, InputError, Interrupted
from covocab.base.interruption import Stop
from covocab.model.gpus import find_gpus
from covocab.runner.execution import execute
from covocab.runner.kinds import suite_kind
from covocab.runner.slots import Slot
from covocab.vocabulary.outputs import trusting_last_outputs


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        option = self.config.getoption
        if option("covocab_leash"):  # the process is ours, and not a user's own pytest
            collect_seldom()
            trust = ExitStack()
            trust.enter_context(trusting_last_outputs())
            self.config.add_cleanup(trust.close)
        try:
            self.kind = suite_kind(self.path)
            cases = self.kind.load_cases(self.path, option("covocab_tokenizer"))
        except InputError as error:
            raise self.CollectError(str(error)) from None
        if option("covocab_cases"):
            wanted = set(Path(option("covocab_cases")).read_text(encoding="utf-8").split())
            cases = [case for case in cases if case.name in wanted]
        results = self.config.invocation_params.dir / option("covocab_results")
        self.slots = {case.name: Slot(results, case) for case in cases}
        self.failed: dict[str, str] = {}
        self.stop = Stop(option("covocab_leash") and Path(option("covocab_leash")))
        for name, slot in self.slots.items():
            yield pytest.Function.from_parent(self, name=name, callobj=self._test(slot))

    def setup(self) -> None:
        if self.config.getoption("covocab_leash"):  # the command that started this worker has done it all
            return
        chosen = [self.slots[item.name] for item in self.session.items if item.parent is self]
        try:
            for fault in find_gpus(self.config.getoption("covocab_device")).faults:
                self.warn(pytest.PytestWarning(fault))
            self.failed = self.kind.prepare([slot.case for slot in chosen if not slot.renew()])
        except (InputError, CaseError) as error:
            pytest.exit(str(error), returncode=2)

    def teardown(self) -> None:
        if self.stop.signal and not hasattr(self.config, "workerinput"):
            self.session.shouldstop = "stopped by a signal; run again to go on"

    def _test(self, slot: Slot) -> Callable[..., None]:
        def test(benchmark: Any) -> None:
            if slot.record():
                pytest.skip("already has a record")
            if slot.case.name in self.failed:
                pytest.fail(self.failed[slot.case.name], pytrace=False)
            option = self.config.getoption
            arguments = slot, option("covocab_device"), self.stop, not option("covocab_no_wait")
            try:
                record = benchmark.pedantic(execute, arguments, rounds=1)
            except Interrupted:
                pytest.skip("stopped; run again to go on")
            except CaseError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            if record is None:
                pytest.skip("another process is training it")
            benchmark.extra_info.update(record.test_scores, id=record.id)

        return test
