"""Find an encoder's files, downloading them first where need be."""

from fnmatch import filter as matching
from importlib.metadata import version
from pathlib import Path

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.corpora.hub import fetch_files, file_names
from covocab.transfer.suite import Encoder

SETTINGS_AND_TOKENIZER = (".json", ".txt", ".model")


def model_folder(encoder: Encoder) -> Path:
    """The folder with its settings, its tokenizer and one form of its weights."""
    if encoder.folder:
        return encoder.folder
    assert encoder.name
    names = file_names(encoder.name, encoder.revision)
    weights = matching(names, "model*.safetensors") or matching(names, "pytorch_model*.bin")
    if not weights or "config.json" not in names:
        raise InputError(f"{encoder.name} is no model for transformers: it lacks a config.json or weights for PyTorch.")
    others = [name for name in names if name.endswith(SETTINGS_AND_TOKENIZER)]
    return fetch_files(encoder.name, encoder.revision, [*others, *weights])


def check_encoder(encoder: Encoder, content: str) -> None:
    """Refuse one that cannot be read. That takes seconds of imports, so it is done once. content: the model's hash."""

    def read(folder: Path) -> None:
        from covocab.transfer.encoding import Reader

        Reader(encoder)

    model_folder(encoder)
    cached("checked", [content, encoder.layer, version("transformers")], read)
