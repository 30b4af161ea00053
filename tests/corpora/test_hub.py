"""Against a stand-in for the hub on loopback."""

import json
from pathlib import Path

import pytest

from covocab.base.cache import NotBuilt, only_cached
from covocab.base.errors import InputError
from covocab.corpora.hub import commit_of, fetch_file
from covocab.transfer.models import model_folder
from covocab.transfer.suite import Encoder

NEEDED = ["config.json", "model.safetensors", "spm.model", "tokenizer_config.json"]


@pytest.fixture(autouse=True)
def model(hub, pauses):
    folder = hub.folder / "lab/tiny"
    (folder / "onnx").mkdir(parents=True)
    for name in [*NEEDED, "pytorch_model.bin", "tf_model.h5", "onnx/config.json"]:
        (folder / name).write_text(name)
    return folder


def write_grid(entry='name = "lab/tiny"'):
    for split in ("train", "test"):
        Path(f"{split}.tsv").write_text(f"text\tlabel\n{split} ja\tyes\n{split} nein\tno\n")
    task = '{ type = "classification", languages.de = { train = "train.tsv", test = "test.tsv" } }'
    Path("grid.toml").write_text(f'kind = "transfer"\nmodels.tiny = {{ {entry} }}\ntasks.topics = {task}\n')
    return "grid.toml"


def files_of(name="lab/tiny"):
    return sorted(path.name for path in model_folder(Encoder(name=name, revision="a" * 40)).iterdir())


def test_a_branch_keeps_the_commit_that_it_first_had(hub):
    with only_cached(), pytest.raises(NotBuilt):
        commit_of("lab/tiny")
    assert commit_of("lab/tiny", "b" * 40) == "b" * 40 and not hub.requests
    assert commit_of("lab/tiny") == "a" * 40
    hub.branches = {"main": "c" * 40, "v2": "d" * 40}
    with only_cached():
        assert commit_of("lab/tiny", "main") == "a" * 40
    assert commit_of("lab/tiny", "v2") == "d" * 40


def test_an_encoder_has_one_id_whether_a_branch_or_its_commit_names_it(hub, cli):
    def case_id(entry):
        return json.loads(cli("list", write_grid(entry), "--format", "json").out)["cases"][0]["id"]

    cli("fetch", write_grid())
    hub.faults = ["silence"] * 99
    ids = {case_id(f'name = "lab/tiny"{more}') for more in ("", ', revision = "main"', f', revision = "{"a" * 40}"')}
    assert len(ids) == 1 and None not in ids


def test_one_form_of_the_weights_is_fetched_and_then_needs_no_network(hub):
    assert files_of() == NEEDED
    hub.requests.clear()
    assert files_of() == NEEDED and not hub.requests


def test_older_weights_serve_where_there_are_no_others(model):
    (model / "model.safetensors").unlink()
    assert "pytorch_model.bin" in files_of()


def test_part_of_a_model_is_never_taken_for_all_of_it(hub):
    hub.withheld = {"model.safetensors"}
    for _ in range(2):
        with pytest.raises(InputError, match="HTTP 503"):
            files_of()
    hub.withheld = set()
    assert files_of() == NEEDED
    fetch_file("lab/tiny", None, "spm.model").unlink()
    assert files_of() == NEEDED


def test_a_busy_hub_is_left_alone_for_as_long_as_it_asks(hub, pauses):
    commit_of("lab/tiny")  # the library asks for more than this at its first request
    hub.faults, hub.branches["v2"] = [(429, {"Retry-After": "10"})], "d" * 40
    assert commit_of("lab/tiny", "v2") == "d" * 40 and pauses == [10]


@pytest.mark.parametrize(
    ("entry", "state", "message"),
    [
        ('name = "lab/tiny"', {"gated": {"lab/tiny"}}, "lab/tiny is a gated model. Accept its terms at http"),
        ('name = "lab/tinny"', {}, "the hub has no model lab/tinny. Check its spelling"),
        ('name = "lab/tiny", revision = "v9"', {}, "has no branch, tag or commit 'v9'"),
        ('name = "lab/tiny"', {"faults": ["silence"] * 99}, "the hub cannot be reached"),
    ],
    ids=["gated", "missing", "no such revision", "no network"],
)
def test_each_reason_for_a_missing_model_is_told_apart(hub, cli, entry, state, message):
    vars(hub).update(state)
    assert message in cli("fetch", write_grid(entry), code=2).err


def test_a_file_that_the_model_lacks_is_named():
    with pytest.raises(InputError, match=r"lab/tiny: unknown file 'tokenizer\.json'"):
        fetch_file("lab/tiny", None, "tokenizer.json")
