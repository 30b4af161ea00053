"""A whole study scripted as in the paper: SentencePiece, Marian and sacreBLEU, with one training on each core."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import sacrebleu
import sentencepiece
from common import Job, lines, serve
from with_marian import train, translate


def study(job: Job, data: Path) -> Job:
    models = {}
    for language in ("de", "nl", "en"):
        settings: Job = {"model_type": "bpe", "vocab_size": 2000, "character_coverage": 0.995, "byte_fallback": True}
        sentencepiece.SentencePieceTrainer.train(
            input=data / f"learn.{language}", model_prefix=language, minloglevel=2, **settings
        )
        models[language] = sentencepiece.SentencePieceProcessor(model_file=f"{language}.model")

    def cut(name: str, prefix: str = "") -> list[list[str]]:
        sentences = models[name[-2:]].encode(lines(data / name), out_type=str)
        return [[prefix + piece for piece in sentence] for sentence in sentences]

    def write(name: str, sentences: list[list[str]]) -> Path:
        Path(name).write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
        return Path(name)

    def vocabulary(name: str, sentences: list[list[str]]) -> Path:
        pieces = dict.fromkeys(["</s>", "<unk>", *(piece for sentence in sentences for piece in sentence)])
        return write(f"{name}.vocab", [[piece] for piece in pieces])

    target = cut("train.en") * 3 + cut("auxiliary.en")
    sources = {
        regime: cut("train.de") * 3 + cut("auxiliary.nl", prefix)
        for regime, prefix in [("joint", ""), ("disjoint", "NL_")]
    }
    files = {name: (write(name, text), vocabulary(name, text)) for name, text in (sources | {"target": target}).items()}
    held_out = {name: write(name, cut(f"{name}.de")) for name in ("valid", "test")}

    def run(case: tuple[str, int]) -> dict[str, list[float]]:
        regime, seed = case
        sets, vocabularies = map(list, zip(files[regime], files["target"], strict=True))
        train(job | {"seed": seed}, sets, vocabularies, model := f"{regime}{seed}.npz")
        scores = {}
        for name, text in held_out.items():
            output = translate(model, vocabularies, text).stdout.split("\n")[:-1]
            translations, references = (
                [models["en"].decode(line.split()) for line in output],
                [lines(data / f"{name}.en")],
            )
            scores[name] = [
                metric(translations, references).score for metric in (sacrebleu.corpus_chrf, sacrebleu.corpus_bleu)
            ]
        return scores

    with ThreadPoolExecutor(job["cores"]) as pool:
        runs = list(pool.map(run, product(sources, job["seeds"])))
    chrf = [scores["test"][0] for scores in runs]
    delta = statistics.fmean(chrf[: len(job["seeds"])]) - statistics.fmean(chrf[len(job["seeds"]) :])
    return {"chrf": statistics.fmean(scores["valid"][0] for scores in runs), "delta": delta}


if __name__ == "__main__":
    serve(study=study)
