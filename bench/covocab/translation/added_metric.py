"""A user's metric: what its file says, the process that runs it, and the scores that it adds to a case."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covocab.base.errors import CaseError, InputError
from covocab.base.files import read_lines
from covocab.base.ragged import Floats
from covocab.base.storage import digest
from covocab.records.experiment import ExperimentRecord
from covocab.records.folder import CaseFolder
from covocab.records.metrics import METRICS, Added, block_sums, in_blocks, mean_metric
from covocab.records.references import References
from covocab.translation import metric_process
from covocab.vocabulary.submissions import read_python

LARGEST = 1e100
"""Past this, the square of a difference of sums could overflow."""


@dataclass(frozen=True)
class MetricFile:
    path: Path
    code: str

    @property
    def name(self) -> str:
        return self.path.stem


def read_metric(path: Path) -> MetricFile:
    """Never imports it."""
    if path.suffix != ".py" or not re.fullmatch(r"\w[\w+-]{0,39}", path.stem):
        raise InputError(f"{path}: a metric is a .py file, and takes its name: up to 40 letters, digits, _, + and -.")
    if path.stem.casefold() in METRICS:
        raise InputError(f"{path}: {path.stem} is a built-in metric. Rename the file, as in my_{path.name}.")
    return MetricFile(path, read_python(path, "score")[0])


@dataclass(frozen=True)
class TestSet:
    sources: Sequence[str]
    references: References

    def translations(self, folder: CaseFolder, record: ExperimentRecord) -> list[str]:
        """The stored ones, if they are still those that the record scored."""
        if not folder.translations.exists():
            raise CaseError(f"{folder.translations} is missing; a record alone holds no translations.")
        with suppress(InputError):
            lines = list(read_lines(folder.translations, limit=10**6))
            counts = len(lines) == len(self.sources) and in_blocks(self.references.chrf_counts(lines))
            if counts == record.blocks["chrf"]:
                return lines
        raise CaseError(f"{folder.translations} is damaged or edited: it does not give the record's chrF.")


class Scorer:
    """A metric in its running process."""

    def __init__(self, file: MetricFile, process: "subprocess.Popen[str]") -> None:
        self.file, self._process = file, process

    def version(self, test: TestSet) -> str:
        """A hash of the code, and of its mean for four kinds of made-up translation.

        So a change in what the code imports or loads is a new version too, but the last bits of a sum are not.
        """
        wanted = test.references.lines
        kinds = [wanted, [line[: len(line) // 2 + 1] for line in wanted], [*wanted[1:], wanted[0]], test.sources]
        numbers, lower = self._call(test, [kinds[number % 4][number] for number in range(len(wanted))])
        means = [f"{numbers[kind::4].mean():.5e}" for kind in range(min(4, len(wanted)))]
        return digest([self.file.code, lower, means])

    def score(self, test: TestSet, translations: Sequence[str], version: str) -> Added:
        numbers, lower = self._call(test, translations)
        metric = mean_metric(self.file.name, lower)
        blocks = block_sums(metric.count(test.references, numbers))
        mean = float(metric.score(blocks.sum(0)))
        return Added(version=version, lower_is_better=lower, score=mean, blocks=blocks.tolist())

    def _call(self, test: TestSet, translations: Sequence[str]) -> tuple[Floats, bool]:
        """A number for each sentence, and whether lower ones are better."""
        path, process = self.file.path, self._process
        assert process.stdin and process.stdout
        with suppress(OSError):  # it has ended, as the missing answer tells
            print(json.dumps([test.sources, translations, test.references.lines]), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise CaseError(f"{path}: the process ended with status {process.wait()}.")
        answer = json.loads(line)
        if "fault" in answer:
            place = f"{path}, line {answer['line']}" if answer["line"] else path
            raise CaseError(f"{place}: {answer['fault']}")
        if answer["numbers"] is None:
            raise CaseError(f"{path}: `score` must return a list with one number for each sentence.")
        numbers = np.array(answer["numbers"], np.float64)
        if len(numbers) != len(translations):
            raise CaseError(f"{path}: `score` returned {len(numbers):,} numbers for {len(translations):,} sentences.")
        for index in np.flatnonzero(~(abs(numbers) < LARGEST)):
            raise CaseError(f"{path}: `score` returned {numbers[index]} for sentence {index + 1:,}.")
        return numbers, answer["lower"]


@contextmanager
def running(file: MetricFile, python: Path | None = None) -> Iterator[Scorer]:
    """python: that of another environment, for a metric whose packages cannot be installed beside covocab's."""
    command = [str(python or sys.executable), "-B", metric_process.__file__, str(file.path.absolute())]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True)
    try:
        yield Scorer(file, process)
        with suppress(subprocess.TimeoutExpired, OSError):
            process.communicate(timeout=5)  # it ends with its input, unless the metric left threads running
    finally:
        process.kill()
        process.wait()
