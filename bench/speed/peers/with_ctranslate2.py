"""CTranslate2, on our weights."""

import json
import os
import timeit
from functools import partial
from pathlib import Path

from common import Job, lines, serve


def decode(job: Job, data: Path) -> Job:
    os.environ["CT2_USE_MKL"] = job["mkl"]
    import ctranslate2

    for side in ("src", "tgt"):
        entries = (
            f"{json.dumps(piece, ensure_ascii=False)}: {row}\n"
            for row, piece in enumerate(lines(data / f"vocab.{side}"))
        )
        Path(side).write_text("".join(entries), encoding="utf-8")
    ctranslate2.converters.MarianConverter(str(data / "ctranslate2.npz"), ["src", "tgt"]).convert("model")
    translator = ctranslate2.Translator("model", compute_type=job["precision"], intra_threads=1)
    source = [line.split() for line in lines(data / "valid.src")]
    translate = partial(translator.translate_batch, source, beam_size=4, max_decoding_length=80, disable_unk=True)
    found = translate(max_batch_size=64)  # also warms it up
    seconds = min(timeit.timeit(partial(translate, max_batch_size=size), number=1) for size in (16, 64, 256))
    return {"translations": [" ".join(result.hypotheses[0]) for result in found], "rate": len(source) / seconds}


if __name__ == "__main__":
    serve(decode=decode)
