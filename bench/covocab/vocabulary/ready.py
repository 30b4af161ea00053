"""Cut text with a finished model of SentencePiece or Hugging Face. A token is its id, under that id's own name."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from covocab.base.errors import InputError, first_line
from covocab.corpora.hub import fetch_file, file_names
from covocab.records.overlap import SPECIALS
from covocab.vocabulary.submissions import READY_FILES, Submission

Cutter = Callable[[list[str]], list[list[str]]]
UNKNOWN_PIECE = SPECIALS[1]
"""What the unknown id is called, whatever text it stands for. So is each id that is no text, such as `[SEP]`."""
_SAVE_IT = "Load it with transformers' AutoTokenizer, whose `save_pretrained` writes a tokenizer.json."


def ready_file(submission: Submission) -> Path:
    """Downloads it if need be."""
    recipe = submission.recipe
    assert recipe
    if not recipe.hub:
        return submission.path.parent / str(recipe.file)
    names = file_names(recipe.hub, recipe.revision)
    for name in filter(names.__contains__, READY_FILES):
        return fetch_file(recipe.hub, recipe.revision, name)
    raise InputError(f"{recipe.hub} has none of {', '.join(READY_FILES)}. {_SAVE_IT}")


def ready_cutter(submission: Submission) -> Cutter:
    path = ready_file(submission)
    if path.suffix == ".model":
        try:
            return sentencepiece_cutter(path)
        except RuntimeError:
            raise InputError(
                f"{path} is no SentencePiece model. It may be tiktoken's, as Llama 3's is. {_SAVE_IT}"
            ) from None
    import tokenizers

    try:
        model = tokenizers.Tokenizer.from_file(str(path))
    except Exception as error:  # `tokenizers` raises the base class
        raise InputError(f"{path} is not a whole tokenizer.json ({first_line(error)}). {_SAVE_IT}") from None
    return hugging_face_cutter(model)


def load_sentencepiece(path: Path) -> Any:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(num_threads=1)
    processor.load_from_serialized_proto(path.read_bytes())
    return processor


def sentencepiece_cutter(path: Path, mark: str = "▁") -> Cutter:
    """mark: what a ▁ in the text is read as."""
    model = load_sentencepiece(path)
    names = [
        UNKNOWN_PIECE if model.is_unknown(i) or model.is_control(i) else model.id_to_piece(i) for i in range(len(model))
    ]
    return lambda lines: [[names[i] for i in ids] for ids in model.encode([line.replace("▁", mark) for line in lines])]


def hugging_face_cutter(model: Any) -> Cutter:
    model.no_padding()
    model.no_truncation()
    model.encode_special_tokens = True  # a `</s>` in a sentence is text
    if getattr(model.model, "dropout", None):  # it would cut at random, and no seed reaches it
        model.model.dropout = None
    stated = json.loads(model.to_str())["model"]
    special = {stated.get("unk_id"), model.token_to_id(stated.get("unk_token") or "")}
    special |= {i for i, token in model.get_added_tokens_decoder().items() if token.special}
    names = {i: UNKNOWN_PIECE if i in special else name for name, i in model.get_vocab().items()}
    return lambda lines: [
        [names[i] for i in cut.ids] for cut in model.encode_batch_fast(lines, add_special_tokens=False)
    ]
