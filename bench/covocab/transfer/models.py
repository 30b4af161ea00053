"""Find an encoder's files, downloading them first where need be."""

from pathlib import Path

from covocab.base.cache import cached
from covocab.base.errors import InputError, first_line
from covocab.base.storage import write_atomically
from covocab.transfer.suite import Encoder


def model_folder(encoder: Encoder) -> Path:
    """A hub's model lies in the hub's own cache. Ours notes that it came whole, so no network is needed again."""
    if encoder.folder:
        return encoder.folder
    note = cached("models", [encoder.name, encoder.revision], lambda folder: None) / "place"
    if not (note.exists() and Path(note.read_text(encoding="utf-8"), "config.json").exists()):
        write_atomically(note, str(_download(encoder)))
    return Path(note.read_text(encoding="utf-8"))


def _download(encoder: Encoder) -> Path:
    """Its settings, its tokenizer and one form of its weights."""
    from huggingface_hub import snapshot_download

    def snapshot(*patterns: str) -> Path:
        assert encoder.name
        return Path(
            snapshot_download(
                encoder.name, revision=encoder.revision, allow_patterns=[*patterns], ignore_patterns="*/*"
            )
        )

    try:
        folder = snapshot("*.json", "*.txt", "*.model", "*.safetensors")
        return folder if any(folder.glob("*.safetensors")) else snapshot("pytorch_model*.bin")
    except Exception as error:  # each HTTP library has its own
        cause = first_line(error)
        raise InputError(f"{encoder.name} at {encoder.revision} could not be downloaded: {cause}") from None
