"""A small random encoder and a parallel tagging task on invented languages, for checks that must run offline."""

from collections.abc import Mapping
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from covocab.corpora.invented import invent, lexicon
from covocab.corpora.spec import Invented


def write_encoder(folder: Path, cognates: Mapping[str, float]) -> None:
    """cognates: for each language, its share of the reference language's words."""
    words = {word for code, share in cognates.items() for word in lexicon(code, share).values()} | set(lexicon("de"))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(words)]
    cutter = Tokenizer(models.WordLevel({token: row for row, token in enumerate(tokens)}, "[UNK]"))
    cutter.normalizer, cutter.pre_tokenizer = normalizers.BertNormalizer(lowercase=False), pre_tokenizers.Whitespace()
    cutter.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=cutter, unk_token="[UNK]", pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 96, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=64, **shape)).save_pretrained(folder)


def write_task(folder: Path, cognates: Mapping[str, float]) -> None:
    """CODE.tsv for each language. A word's tag follows from its English alone, and not from its place."""
    english = [line[:-1].split() for _, line in invent(Invented(domain="talk"), "en", 0, 300)]
    for code, share in cognates.items():
        spelling, rows = lexicon(code, share), ["id\ttext\tlabel"]
        for number, sentence in enumerate(english):
            words = [word if word in spelling else word.lower() for word in sentence]
            tags = (f"T{len(word) % 4}" for word in words)
            rows.append(f"{number}\t{' '.join(spelling[word] for word in words)}\t{' '.join(tags)}")
        (folder / f"{code}.tsv").write_text("\n".join(rows), encoding="utf-8")
