"""Zero-shot, several auxiliaries in one model, and a parent with its children."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import CaseError, InputError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.ragged import repeated
from covocab.experiment.cutting import Cutting
from covocab.experiment.loading import load_cases
from covocab.model.training import Training
from covocab.runner.execution import execute
from covocab.runner.slots import Slot
from covocab.translation.encoding import encode
from support import TOY_MODEL, outcomes, run_here, sentences, write_pairs, write_suite

SWEDISH = 'source = "talk.sv", target = "talk.en"'
TWO = f'{{ sv = {{ {SWEDISH} }}, fi = {{ invented = {{ domain = "talk", cognates = 0.3 }}, lines = 150 }} }}'
SHORT = {"updates": "6", "seeds": "[1]"}


def weights(record, results="results"):
    return safetensors.numpy.load_file(f"{results}/cases/{record.id}/model.safetensors")


@pytest.fixture
def trained(monkeypatch):
    """The target sides and the number of updates of each model that is trained."""
    seen, run = [], Training.run

    def watched(self, validation=None):
        seen.append((self.target, self.recipe.updates))
        return run(self, validation)

    monkeypatch.setattr(Training, "run", watched)
    return seen


def test_a_suite_with_no_train_is_zero_shot_and_its_model_ignores_the_sources_validation_text():
    records = run_here(write_suite(train=None, updates="30", seeds="[1]"))
    assert list(records) == ["sv-joint-seed1", "sv-disjoint-seed1"]
    joint, disjoint = records.values()
    assert (joint.corpora["train"].pairs, joint.training.best_update, list(joint.faults())) == (0, 30, [])
    assert joint.vocabulary.unknown_percent < 20 and disjoint.vocabulary.unknown_percent == 100
    Path("valid.de").write_text("".join(reversed(Path("valid.de").read_text().splitlines(keepends=True))))
    (other,) = run_here(write_suite(train=None, updates="30", seeds="[1]"), only=["sv-joint-seed1"]).values()
    assert other.validation != joint.validation and other.scores == joint.scores


def test_a_zero_shot_model_is_picked_by_its_auxiliarys_text_and_needs_none_of_the_source(cli):
    write_pairs("dev.sv", "dev.en", sentences(10, "sv", seed=7, cognates=0.6))
    auxiliary = f'{{ sv = {{ {SWEDISH}, valid = {{ source = "dev.sv", target = "dev.en" }} }} }}'
    records = run_here(write_suite(train=None, valid=None, auxiliary=auxiliary, seeds="[1]"))
    joint, disjoint = records.values()
    assert joint.validation == {} and [update for update, _ in joint.training.curve] == [10, 20]
    assert not [*joint.faults(), *disjoint.faults()]
    assert len(json.loads(cli("report", "results", "--format", "json").out)["deltas"]) == 3


@pytest.mark.parametrize("regime", ["joint", "disjoint"])
def test_a_mix_trains_one_model_on_several_auxiliaries(regime):
    suite = write_suite(auxiliary=TWO, mixes='["sv", ["sv", "fi"]]', regimes=f'["{regime}"]', **SHORT)
    alone, case = load_cases(suite)
    cutting = Cutting(case)
    de, sv, fi = (cutting.sources[name].counts.keys() for name in cutting.named("train"))
    record = execute(Slot(Path("results"), case), "cpu", Stop())
    assert (alone.name, case.name, list(record.faults())) == (f"sv-{regime}-seed1", f"sv+fi-{regime}-seed1", [])
    expected = (len(de | sv | fi), len(de & (sv | fi))) if regime == "joint" else (len(de) + len(sv) + len(fi), 0)
    assert (record.vocabulary.merged - 2, record.vocabulary.overlap.tokens - 2) == expected
    assert record.corpora["auxiliary"].pairs == case.selected("train", "sv").pairs + 150


@pytest.mark.parametrize("temperature", [1, 2, 5])
def test_a_languages_share_is_its_size_to_the_power_of_one_over_the_temperature(temperature):
    train = '{ source = "train.de", target = "train.en", lines = 10, weight = 2 }'
    texts = '{ de = { text = "train.de" }, en = { text = "train.en" } }'
    changes = {"auxiliary": TWO, "mixes": '[["sv", "fi"]]', "temperature": temperature, "tokenizer_text": texts}
    case = load_cases(write_suite(train=train, regimes='["joint"]', **changes))[0]
    cutting = Cutting(case)
    sizes = np.array([20, case.selected("train", "sv").pairs, 150]) ** (1 / temperature)
    used = np.array([len(cutting.lines_used(name)) for name in cutting.named("train")])
    assert used / used.sum() == pytest.approx(sizes / sizes.sum(), abs=0.003)
    assert len(encode(case).pairs("train")[0]) == used.sum()


@given(st.integers(1, 30), st.integers(0, 200))
def test_repeating_is_as_even_as_it_can_be(size, count):
    times = np.bincount(repeated(np.arange(size), count), minlength=size)
    assert times.sum() == count and times.max() - times.min() <= 1


def with_child(child="{ updates = 4 }", **changes):
    write_suite()
    for code, cognates in {"de": 1, "nl": 0.8}.items():
        write_pairs(f"own.{code}", f"own-{code}.en", sentences(200, code, cognates=cognates, seed=9))
    table = {"source": '["de", "nl"]', "train": '{ source = "own.{language}", target = "own-{language}.en" }'}
    table |= {"tokenizer_text": '{ en = "sv" }', "child": child}
    return write_suite(**SHORT | table | changes)


def test_one_parent_serves_every_source_and_regime_and_a_baseline_has_none(trained):
    records = run_here(with_child())
    assert [updates for _, updates in trained] == [6, 6, 4, 4, 6, 4, 4]
    assert len(trained[1][0]) == records["de-sv-joint-seed1"].corpora["auxiliary"].pairs
    assert [record.training.updates for record in records.values()] == [6, 10, 10, 6, 10, 10]
    assert not [fault for record in records.values() for fault in record.faults()]
    run_here(with_child(), "alone", only=["nl-sv-disjoint-seed1"])
    assert outcomes("alone").items() <= outcomes("results").items()


@pytest.mark.parametrize("share", [0.2, 0.9, 1])
def test_a_childs_pairs_have_the_sources_share(trained, share):
    suite = with_child(f"{{ updates = 1, source_share = {share} }}", source='"de"', regimes='["joint"]')
    run_here(suite)
    (parents, _), (childs, _) = trained
    own = encode(load_cases(suite)[0]).pairs("train")[1].tolist()[:200]
    known = set(map(tuple, parents.tolist())) - set(map(tuple, own))
    kept = np.mean([tuple(line) in known for line in parents.tolist()])
    assert np.mean([tuple(line) in known for line in childs.tolist()]) == pytest.approx((1 - share) * kept, abs=0.01)


def test_a_child_inherits_a_tokens_embedding_only_if_it_is_shared():
    still = "{ updates = 1, model = { learning_rate = 1e-12, muon_rate = 1e-12 } }"
    suite = with_child(still, source='"de"', regimes='["joint", "disjoint"]')
    cases, records = load_cases(suite), run_here(suite).values()
    (joint, apart), (together, own) = (encode(case).rows.of for case in cases), map(weights, records)
    (parent,) = (safetensors.numpy.load_file(path) for path in Path("results/cases").glob("parent-*/model.safetensors"))
    assert np.allclose(own["target_embedding"], parent["target_embedding"])
    shared = sorted(apart["de"].keys() & apart["sv"].keys())
    parents = own["source_embedding"][[apart["sv"][piece] for piece in shared]]
    assert np.allclose(together["source_embedding"][[joint["de"][piece] for piece in shared]], parents)
    assert not np.isclose(own["source_embedding"][[apart["de"][piece] for piece in shared]], parents).all(1).any()


def test_a_parent_that_was_stopped_or_damaged_gives_the_same_child(monkeypatch):
    suite = with_child(source='"de"', regimes='["joint"]')
    run_here(suite, "whole")
    stop, step = Stop(), Training._step

    def stopping(self, *arguments):
        step(self, *arguments)
        monkeypatch.setattr(Stop, "requested", self.history.update == 3, raising=False)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Training, "_step", stopping)
        execute(Slot(Path("results"), load_cases(suite)[0]), "cpu", stop)
    monkeypatch.setattr(Stop, "requested", False)
    (checkpoint,) = Path("results/cases").glob("parent-*/checkpoint.pt")
    checkpoint.with_name("model.safetensors").write_bytes(b"half")
    run_here(suite)
    assert outcomes("results") == outcomes("whole") and not checkpoint.exists()


def test_a_model_that_nothing_validates_still_fails_if_it_diverges():
    model = f"{{ {TOY_MODEL}, learning_rate = 1e30, warmup = 1 }}"
    with pytest.raises(CaseError, match="diverged"):
        run_here(write_suite(train=None, model=model))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train": None, "auxiliary": None}, "give `train`, or an .auxiliary."),
        ({"train": None, "regimes": '["baseline", "aligned"]'}, "needs a regime such as joint"),
        ({"train": None, "model": '"base"', "updates": None}, "updates: is required"),
        ({"child": "{}", "model": '"base"', "updates": None}, "updates: is required"),
        ({"valid": None}, "valid: is required"),
        ({"child": "{ model = { width = 32 } }"}, "child.model: a child has its parent's `width`"),
        ({"child": "{ model = { dropuot = 0.1 } }"}, "child.model: .*did you mean 'dropout'"),
        ({"mixes": '[["sv", "fi"]]'}, "mixes: unknown auxiliary 'fi'"),
        ({"train": '{ text = "train.de" }'}, "only in `tokenizer_text`"),
        ({"auxiliary": f"{{ sv = {{ {SWEDISH}, lines = 0 }} }}"}, "auxiliary.sv: `lines` is 0"),
    ],
)
def test_a_design_that_cannot_run_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_cases(write_suite(**changes))


def test_two_stages_are_not_exported_as_one(cli):
    assert "one stage" in cli("export", with_child(), "--out", "out", code=2).err and not Path("out").exists()
