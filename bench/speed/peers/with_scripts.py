"""A whole study in a script: SentencePiece, one of the peers' trainers and sacreBLEU, one training a core."""

import importlib
import multiprocessing
import os
from itertools import product
from pathlib import Path
from statistics import fmean

import sacrebleu
import sentencepiece
from common import Job, lines, prefer_onednn, serve

Sentences = list[list[str]]


def study(job: Job, data: Path) -> Job:
    models = {}
    for language in ("nb", "da", "en"):
        settings: Job = {"model_type": "bpe", "vocab_size": 1000, "character_coverage": 0.9995, "byte_fallback": True}
        sentencepiece.SentencePieceTrainer.train(
            input=data / f"learn.{language}", model_prefix=language, minloglevel=2, **settings
        )
        models[language] = sentencepiece.SentencePieceProcessor(model_file=f"{language}.model")

    def cut(name: str, prefix: str = "") -> Sentences:
        sentences = models[name[-2:]].encode(lines(data / name), out_type=str)
        return [[prefix + piece for piece in sentence] for sentence in sentences]

    target, held_out, cases = cut("train.en") * 3 + cut("auxiliary.en"), cut("valid.nb") + cut("test.nb"), []
    for (regime, prefix), seed in product([("joint", ""), ("disjoint", "DA_")], job["seeds"]):
        folder = Path(f"{regime}{seed}").absolute()
        write_case(folder, cut("train.nb") * 3 + cut("auxiliary.da", prefix), target, held_out)
        cases.append((job | {"seed": seed}, folder))
    importlib.import_module(f"with_{job['trainer']}")  # once, for all the workers
    with multiprocessing.get_context("fork").Pool(job["cores"]) as pool:
        outputs = [[models["en"].decode(line.split()) for line in output] for output in pool.starmap(run_case, cases)]
    valid, test = lines(data / "valid.en"), lines(data / "test.en")
    deltas = []
    for metric in (sacrebleu.corpus_chrf, sacrebleu.corpus_bleu):
        scores = [metric(output[len(valid) :], [test]).score for output in outputs]
        deltas.append(fmean(scores[: len(job["seeds"])]) - fmean(scores[len(job["seeds"]) :]))
    chrf = fmean(sacrebleu.corpus_chrf(output[: len(valid)], [valid]).score for output in outputs)
    return {"chrf": chrf, "deltas": deltas}


def write_case(folder: Path, source: Sentences, target: Sentences, held_out: Sentences) -> None:
    """The files that a trainer's `quality` reads."""
    files = {"train.src": source, "train.tgt": target, "valid.src": held_out}
    for side, text in (("src", source), ("tgt", target)):
        pieces = dict.fromkeys(["</s>", "<unk>", *(piece for sentence in text for piece in sentence)])
        files[f"vocab.{side}"] = [[piece] for piece in pieces]
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text("".join(" ".join(sentence) + "\n" for sentence in text), encoding="utf-8")


def run_case(job: Job, folder: Path) -> list[str]:
    os.chdir(folder)
    return list(importlib.import_module(f"with_{job['trainer']}").quality(job, folder)["translations"])


if __name__ == "__main__":
    prefer_onednn()
    serve(study=study)
