"""One file for many suites: sweeps, several sources, and budgets that follow the text."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.experiment import budget
from covocab.experiment.loading import load_cases
from covocab.translation.kind import needs
from support import TOY, TOY_MODEL, run_here, sentences, write_pairs, write_suite

ONE = {"seeds": "[1]", "regimes": '["joint"]'}
INVENTED = '{ invented = { domain = "talk" }, lines = 300 }'


def test_a_sweep_of_sizes_keeps_the_tokenizers_and_begins_with_zero_shot():
    records = run_here(write_suite(sweep='{ "train.lines" = [0, 10, 150] }', updates="2", seeds="[1]"))
    assert len(records) == 8 and "train.lines_0-baseline-seed1" not in records
    joint = [records[f"train.lines_{size}-sv-joint-seed1"] for size in (0, 10, 150)]
    assert [(one.variant, one.sweep, one.unswept, one.corpora["train"].pairs) for one in joint] == [
        (f"train.lines={size}", {"train.lines": size}, "main", size) for size in (0, 10, 150)
    ]
    assert len({str((one.definition.setting.source_text, one.definition.setting.target_text)) for one in joint}) == 1
    assert not [fault for record in records.values() for fault in record.faults()]


@pytest.mark.parametrize(
    ("sweep", "written"),
    [
        ("model.dropout = [0.1, 0.3]", {"model": TOY["model"].replace("}", ", dropout = 0.3 }")}),
        ("updates = [5, 7]", {"updates": "7"}),
        ("temperature = [1, 3]", {"temperature": "3"}),
        ("share = [1, 0.5]", {"variants": "{ half = { share = 0.5 } }"}),
        ("vocabulary_size = [340, 330]", {"variants": "{ less = { vocabulary_size = 330 } }"}),
        ('"auxiliary.*.weight" = [1, 2]', {"auxiliary": TOY["auxiliary"].replace('.en"', '.en", weight = 2')}),
        ('"train.lines" = [100, 150]', {"train": TOY["train"].replace("}", ", lines = 150 }")}),
    ],
)
def test_a_point_of_a_sweep_is_the_case_that_one_would_write_out(sweep, written):
    first, last = load_cases(write_suite(sweep=f"{{ {sweep} }}", **ONE))
    assert first.id != last.id == load_cases(write_suite(name="written", **written, **ONE))[-1].id


def test_several_keys_and_variants_are_crossed_and_a_path_is_not_recorded():
    write_suite()
    Path("secret").mkdir()
    Path("secret/other.de").write_text(Path("train.de").read_text())
    sweep = '{ model = ["tiny", "small"], "train.source" = ["train.de", "secret/other.de"] }'
    cases = load_cases(write_suite(sweep=sweep, variants="{ half = { share = 0.5 } }", **ONE))
    assert len(cases) == 8 and cases[-1].variant_name == "half, model=small, train.source=other.de"
    assert (cases[-1].recipe.rotary, cases[-1].recipe.width, cases[-1].setting.share) == (True, 16, 0.5)


def grid(**changes):
    every = {role: f'{{ source = "{role}.{{language}}", target = "{role}.en" }}' for role in ("train", "valid", "test")}
    auxiliary = '{ "*" = { source = "talk.{language}", target = "talk.en" } }'
    return load_cases(write_suite(**every | {"source": '["de", "sv", "fi"]', "auxiliary": auxiliary} | ONE | changes))


def test_a_list_of_sources_gives_every_ordered_pair_and_a_table_the_named_ones():
    assert [case.name[:5] for case in grid()] == ["de-sv", "de-fi", "sv-de", "sv-fi", "fi-de", "fi-sv"]
    assert [case.name[:5] for case in grid(source='{ de = ["sv"], fi = ["hu", "sv"] }')] == ["de-sv", "fi-hu", "fi-sv"]
    assert grid()[0].id == load_cases(write_suite(name="alone", **ONE))[0].id
    assert {"talk.fi", "train.sv", "test.fi"} <= {file.path.name for file in needs(grid()).files}


def test_a_sample_of_a_grid_has_more_seeds():
    cases = grid(sample='{ seeds = [1, 2], pairs = { sv = ["fi"] } }', regimes='["baseline", "joint"]')
    assert [case.name for case in cases if case.seed == 2] == ["sv-baseline-seed2", "sv-fi-joint-seed2"]
    assert len(cases) == 11


def test_a_grid_gives_each_source_its_own_tokenizer_text_and_mixes():
    texts = '{ source = { text = "more.{language}" }, fi = { text = "fi.txt" }, en = ["train", "*"] }'
    de, sv, fi = grid(tokenizer_text=texts, mixes='[["de", "sv", "fi"]]')
    assert (de.auxiliaries, fi.auxiliaries) == (["sv", "fi"], ["de", "sv"])
    files = [case.suite.tokenizer_text[case.suite.source][0].corpus.text.path.name for case in (de, sv, fi)]
    assert files == ["more.de", "more.sv", "fi.txt"] and "sv" not in de.suite.tokenizer_text
    assert [entry.role for entry in sv.suite.tokenizer_text["en"]] == ["train", "de", "fi"]


def test_plain_text_for_a_tokenizer_is_cleared_of_the_test_set():
    write_suite()
    Path("more.de").write_text(Path("train.de").read_text() + "\n" + Path("test.de").read_text())
    (case,) = load_cases(write_suite(tokenizer_text='{ de = { text = "more.de" } }', **ONE))
    (text,) = case.texts.tokenizer_text("de")
    assert set(case.selected("train").source) <= set(text) and not set(text) & {"", *case.selected("test").source}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep": "{ updates = 5 }"}, "sweep.updates: a sweep gives each key a list"),
        ({"sweep": "[1]"}, "sweep: a sweep gives"),
        ({"sweep": "{ updates = [5, 5] }"}, "listed twice"),
        ({"sweep": "{ seeds = [1, 2] }"}, "list them there"),
        ({"sweep": '{ "trian.lines" = [5] }'}, "no `trian`"),
        ({"sweep": '{ "train.line" = [5] }'}, "did you mean 'lines'"),
        ({"sweep": '{ "model.heads" = [2, 3] }'}, "sweep.model: .*3 heads"),
        ({"sweep": '{ "train.lines" = ["many", 5] }'}, "train.lines: .*integer"),
        ({"sweep": "{ train = [{ lines = 5 }] }"}, "cannot be a table"),
        ({"sweep": f"{{ updates = {list(range(1, 200))}, share = {[n / 99 for n in range(99)]} }}"}, "limit"),
        ({"sweeep": "{}"}, "did you mean 'sweep'"),
        ({"source": '["de", "de"]'}, "different codes"),
        ({"source": "5"}, "source: give a language code"),
        ({"source": '{ de = ["sv", "fi"] }'}, "fi has no text"),
        ({"source": '{ de = ["fi"] }', "auxiliary": f'{{ sw = {INVENTED}, "*" = {INVENTED} }}'}, "sw: no source"),
        ({"sample": '{ seeds = [1], pairs = { de = ["sw"] } }'}, "unknown auxiliary 'sw'"),
    ],
)
def test_a_faulty_sweep_or_grid_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_cases(write_suite(**changes))


def test_with_no_budget_all_arms_get_that_of_the_largest():
    write_pairs("big.fi", "big.en", sentences(3000, "fi", cognates=0.2))
    auxiliary = TOY["auxiliary"].replace("} }", '}, fi = { source = "big.fi", target = "big.en" } }')
    suite = {"model": f"{{ {TOY_MODEL} }}", "updates": None}
    assert {case.recipe.updates for case in load_cases(write_suite(**suite))} == {300}
    cases = load_cases(write_suite(auxiliary=auxiliary, **suite))
    assert {case.recipe.updates for case in cases} == {600}
    assert "big.fi" in {file.path.name for file in needs(cases[:1]).files}


@given(st.integers(1, 10**10))
def test_a_derived_budget_is_near_six_passes_and_patience_cannot_end_it_early(size):
    recipe = budget.for_text({}, size)
    passes = recipe.updates * recipe.batch_tokens * budget.BYTES_A_TOKEN / size
    assert (passes > 4.2 or recipe.updates == 19_200) and (passes < 8.5 or recipe.updates == 300)
    assert 3 * recipe.patience * recipe.validate_every >= recipe.updates
