import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import softmax

from covocab.base.errors import CaseError, InputError
from covocab.base.ragged import Ragged
from covocab.records.store import read_records, write_records
from covocab.transfer import finetune, probe
from covocab.transfer.encoding import Reader
from covocab.transfer.predictors import embedding_predictors
from covocab.transfer.sentences import Sentence
from covocab.transfer.suite import Encoder
from covocab.vocabulary.lexical import alignment_cost
from speed.tiny_encoder import write_encoder, write_task
from support import redefined, run_here

COGNATES = {"de": 1, "nl": 0.8, "sv": 0.5, "fi": 0.2, "hu": 0}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    write_encoder(folder / "tiny", COGNATES)
    write_task(folder, COGNATES)
    return folder


@pytest.fixture
def suite(built):
    shutil.copytree(built, ".", dirs_exist_ok=True)

    def write(settings="", choice=""):
        files = ", ".join(f'{code} = "{code}.tsv"' for code in COGNATES)
        task = f'[tasks.pos]\ntype = "tagging"\nparallel = true\nid = "id"\nlanguages = {{ {files} }}\n{choice}'
        Path("grid.toml").write_text(f'kind = "transfer"\n{settings}\nmodels.tiny.folder = "tiny"\n{task}')
        return "grid.toml"

    return write


@pytest.fixture(scope="module")
def reader(built):
    return Reader(Encoder(folder=built / "tiny", layer=1))


def vectors_of(reader, *sentences):
    pieces = reader.cut([Sentence(None, words, []) for words in sentences])
    with torch.no_grad():
        return reader.unit_vectors(reader.load(torch.device("cpu"), whole=False).eval(), pieces)


def test_a_word_with_no_pieces_keeps_its_place_and_batching_changes_nothing(reader):
    found = vectors_of(reader, ["Ida"], ["Ida", "\u200b", "Ben Emma"], ["Ben"] * 9)[1:4]
    inputs = reader.tokenizer.convert_tokens_to_ids(["[CLS]", "Ida", "[UNK]", "Ben", "Emma", "[SEP]"])
    states = (
        reader.load(torch.device("cpu"), whole=True)
        .eval()(torch.tensor([inputs]), output_hidden_states=True)
        .hidden_states[1][0]
    )
    torch.testing.assert_close(found, torch.stack([states[1], states[2], states[3:5].mean(0)]), atol=1e-5, rtol=1e-4)


def test_every_word_of_a_long_sentence_is_read(reader):
    words = ["Ben"] * 599 + ["Ida"]
    found = vectors_of(reader, words)
    assert len(found) == 600 > 2 * reader.window
    torch.testing.assert_close(found[-1], vectors_of(reader, words[599 // reader.window * reader.window :])[-1])


def test_an_encoder_with_only_a_sentencepiece_model_is_read_and_one_with_no_tokenizer_is_refused():
    import sentencepiece
    from transformers import DebertaV2Config

    DebertaV2Config(num_hidden_layers=1).save_pretrained("deberta")
    with pytest.raises(InputError, match="deberta has no tokenizer"):
        Reader(Encoder(folder=Path("deberta")))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the mill turns"]), model_prefix="deberta/spm", vocab_size=14, minloglevel=2
    )
    own = Reader(Encoder(folder=Path("deberta")))
    assert "".join(own.tokenizer.tokenize("the mill")) == "▁the▁mill"


def test_weights_that_do_not_fit_the_model_are_not_made_up(built):
    shutil.copytree(built / "tiny", "deeper")
    config = json.loads(Path("deeper/config.json").read_bytes())
    Path("deeper/config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match=r"lack encoder\.layer\.2\."):
        Reader(Encoder(folder=Path("deeper"))).load(torch.device("cpu"), whole=True)


def test_the_probe_finds_the_optimum_of_its_objective():
    rng = np.random.default_rng(0)
    x, labels = (rng.normal(size=(200, 5)) * [1, 2, 30, 1, 1] + 4).astype(np.float32), rng.integers(3, size=200)
    x[:, 0] += labels
    head = probe.fit(x, labels.tolist(), 0.1)
    errors = softmax(x @ head[:-1] + head[-1], 1) - np.eye(3)[labels]
    gradient = ((x - x.mean(0)) / x.std(0)).T @ errors / 200 + 0.1 * head[:-1] * x.std(0)[:, None]
    assert np.abs(gradient).max() < 1e-3 and np.abs(errors.mean(0)).max() < 1e-3 < np.abs(head).max()


def test_embedding_predictors_against_their_definitions():
    x, noise = np.random.default_rng(0).normal(size=(2, 30, 8))
    y = x + noise + 1
    cosines = np.array([[a @ b / np.linalg.norm(a) / np.linalg.norm(b) for b in y] for a in x])
    near = [np.sort(side)[:, -10:].mean(1) for side in (cosines, cosines.T)]
    a, b = x - x.mean(0), y - y.mean(0)
    assert embedding_predictors(torch.tensor(x), torch.tensor(y)) == pytest.approx(
        {
            "mean_cosine": cosines.diagonal().mean(),
            "cosine_gap": cosines.diagonal().mean() - cosines[~np.eye(30, dtype=bool)].mean(),
            "p_at_1": np.mean(cosines.argmax(1) == np.arange(30)),
            "csls": np.mean(2 * cosines.diagonal() - near[0] - near[1]),
            "cka": np.linalg.norm(b.T @ a) ** 2 / np.linalg.norm(a.T @ a) / np.linalg.norm(b.T @ b),
        }
    )


def test_a_cipher_aligns_more_cheaply_than_unrelated_text():
    first, second = np.random.default_rng(0).integers(30, size=(2, 200, 5))
    source = Ragged.of(first)
    assert alignment_cost(source, Ragged.of(first + 99)) < 0.5 < 2 < alignment_cost(source, Ragged.of(second))


def test_a_grid_finds_that_overlap_carries_a_random_encoders_transfer(suite, cli, monkeypatch, own_cache):
    fits, fit = [], probe.fit
    monkeypatch.setattr(probe, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    Path("gap.py").write_text(
        "LOWER: bool = True\ndef predictor(source, target):\n"
        "    return None if target.language == 'hu' else len(target.counts.keys() - source.counts.keys())\n"
    )
    records = run_here(suite('predictors = ["gap.py"]'))
    assert (len(records), len(fits), len(list((own_cache / "features").glob("*/units.npy")))) == (25, 5, 10)
    scores = [records[f"tiny-pos-from_de-to_{code}-seed1"].score for code in COGNATES]
    assert scores == sorted(scores, reverse=True) and scores[0] > 90
    assert (
        "gap"
        in records["tiny-pos-from_de-to_nl-seed1"].predictors.keys()
        - records["tiny-pos-from_de-to_hu-seed1"].predictors.keys()
    )
    assert "25 records are valid" in cli("check", "results").out
    Path("pairs.csv").write_text(cli("report", "--format", "csv").out)
    found = cli("correlate", "pairs.csv", "--score", "score", "--predictors", "type_overlap", "--format", "json").out
    assert json.loads(found)["correlations"][0]["rho"] > 0.5
    cli("publish", "results")
    cli("site")
    page = Path("site/grids/grid-pos-tiny-probe.html").read_text()
    assert all(
        part in page
        for part in ("Partial correlations", "best sources", "Pairs in one script", "<td>gap</td><td>lower")
    )
    assert str(Path.cwd()) not in Path("leaderboard/records/grid.jsonl").read_text()


def test_fine_tuning_trains_once_for_all_targets_and_is_never_mixed_with_probes(suite, cli, monkeypatch, own_cache):
    trainings, train = [], finetune._trained
    monkeypatch.setattr(finetune, "_trained", lambda *arguments: trainings.append(1) or train(*arguments))
    choice = 'sources = ["deu_Latn"]\ntargets = ["de", "nld"]'
    records = run_here(suite('mode = "finetune"\nlearning_rate = 0.01', choice)).values()
    assert len(trainings) == 1 and [record.score > record.majority + 20 for record in records] == [True, True]
    for answers in own_cache.glob(f"finetuned/*/{'?' * 24}"):
        answers.write_bytes(answers.read_bytes()[:-12])
    again = run_here("grid.toml", "again").values()
    assert len(trainings) == 2 and [record.score for record in again] == [record.score for record in records]
    run_here(suite(choice=choice))
    assert [line for line in cli("report").out.splitlines() if line.startswith("grid:")] == [
        "grid: finetune",
        "grid: probe",
    ]


ONE_PAIR = 'sources = ["de"]\ntargets = ["nl"]'


def test_an_edited_predictor_gives_its_new_value_wherever_the_edit_lies(suite, cli):
    Path("tools").mkdir()
    grid = suite('predictors = ["own.py"]', ONE_PAIR)
    for own, helper in [(1, 10), (2, 10), (2, 20)]:
        Path("own.py").write_text(f"from tools import more\ndef predictor(a, b):\n    return {own} + more.VALUE\n")
        Path("tools/more.py").write_text(f"VALUE = {helper}")
        run_here(grid)
        cli("run", grid)
        assert [float(row["own"]) for row in reported(cli)] == [own + helper]


def test_a_corrected_task_file_replaces_its_score(suite, cli):
    grid, right = suite(choice=ONE_PAIR), Path("nl.tsv").read_text()
    scores = []
    for text in (right.replace("T1", "T2"), right):
        Path("nl.tsv").write_text(text)
        scores += [record.score for record in run_here(grid).values()]
        assert [float(row["score"]) for row in reported(cli)] == pytest.approx(scores[-1:], abs=0.01)
    assert scores[1] > scores[0] + 1 and "Set aside" not in cli("run", grid).err
    Path("nl.tsv").write_text(right.replace("T1", "T2"))
    assert "Set aside 1 of the earlier records" in cli("run", grid).err
    assert [float(row["score"]) for row in reported(cli)] == pytest.approx(scores[:1], abs=0.01)


def test_a_record_from_before_precision_was_a_setting_is_replaced_too(suite):
    (record,) = run_here(suite(choice=ONE_PAIR), "now").values()
    earlier = redefined(record, setting={"precision": None})
    write_records(Path(f"results/grid/tiny-pos-from_de-to_nl-seed1-{earlier.id}.jsonl"), [earlier])
    run_here("grid.toml")
    assert [found.id for found in read_records(Path("results"))] == [record.id]


def reported(cli):
    return list(csv.DictReader(cli("report", "--format", "csv").out.splitlines()))


def test_workers_run_a_transfer_suite(suite, cli):
    assert "Across languages" in cli("run", suite(choice='sources = ["de"]'), "-n", "2", "--device", "cpu").out
    assert len(read_records(Path("results"))) == 5


def test_an_encoder_is_checked_before_any_training_and_again_only_once_it_changes(suite, cli, monkeypatch):
    cli("check", suite())
    with monkeypatch.context() as patch:
        patch.setattr("covocab.transfer.encoding.Reader", lambda encoder: pytest.fail("it was loaded"))
        cli("check", "grid.toml")
    Path("tiny/tokenizer.json").write_text("{")
    assert "tiny cannot be loaded" in cli("run", "grid.toml", code=2).err and not Path("results").exists()


def test_bad_transfer_input_is_named(suite, cli):
    assert "no language 'xx'" in cli("run", suite(choice='sources = ["xx"]'), code=2).err
    assert "would only repeat it" in cli("run", suite("seeds = [1, 2]"), code=2).err
    assert "has no effect" in cli("run", suite("epochs = 2"), code=2).err
    leaky = Path(suite()).read_text().replace('nl = "nl.tsv"', 'nl = { test = "nl.tsv" }')
    Path("grid.toml").write_text(leaky)
    assert "Parallel text needs one split" in cli("run", "grid.toml", code=2).err
    Path("bad.py").write_text("def predictor(source, target):\n    return 1 / 0\n")
    with pytest.raises(CaseError, match=r"bad\.py, line 2: ZeroDivisionError"):
        run_here(suite('predictors = ["bad.py"]', 'sources = ["de"]\ntargets = ["nl"]'))
