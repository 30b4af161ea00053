"""A case's text is a list: more auxiliaries and more stages are the same code."""

from dataclasses import replace
from pathlib import Path

import pytest

from covocab.base.interruption import Stop
from covocab.model.stepping import Stepping
from covocab.runner.execution import execute
from covocab.runner.slots import Slot
from covocab.translation.cases import load_cases
from covocab.translation.cutting import Cutting
from covocab.translation.encoded import encode
from support import write_suite

FINNISH = '{ invented = { domain = "talk", cognates = 0.3 }, lines = 150 }'


def mixed(regime):
    auxiliary = f'{{ sv = {{ source = "talk.sv", target = "talk.en" }}, fi = {FINNISH} }}'
    case = load_cases(write_suite(auxiliary=auxiliary, regimes=f'["{regime}"]', updates="4"))[0]
    return replace(case, parts=tuple(case.texts.parts(["sv", "fi"])))


@pytest.mark.parametrize("regime", ["joint", "disjoint"])
def test_a_case_with_two_auxiliaries_trains_and_counts_its_overlap(regime):
    case = mixed(regime)
    cutting = Cutting(case)
    de, sv, fi = (cutting.sources[name].counts.keys() for name in cutting.named("train"))
    record = execute(Slot(Path("results"), case), "cpu", Stop())
    assert (case.name, record.auxiliary, list(record.faults())) == (f"sv+fi-{regime}-seed1", "sv+fi", [])
    expected = (len(de | sv | fi), len(de & (sv | fi))) if regime == "joint" else (len(de) + len(sv) + len(fi), 0)
    assert (record.vocabulary.merged - 2, record.vocabulary.overlap.tokens - 2) == expected
    assert record.corpora["auxiliary"].pairs == case.selected("train", "sv").pairs + 150


def test_a_later_stage_is_trained_on_later(monkeypatch):
    together, read, batches = mixed("joint"), [], Stepping.batches
    case = replace(together, parts=(together.parts[0]._replace(stage=1), *together.parts[1:]))

    def watched(self, source, target, order, *more):
        return batches(self, source, target, (read.append(pairs) or pairs for pairs in order), *more)

    monkeypatch.setattr(Stepping, "batches", watched)
    execute(Slot(Path("results"), case), "cpu", Stop())
    assert [set(pairs < case.selected("train").pairs) for pairs in read] == [{False}, {False}, {True}, {True}]
    assert case.id != together.id and encode(case).rows == encode(together).rows
