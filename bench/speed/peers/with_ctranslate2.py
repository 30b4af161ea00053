"""CTranslate2 in float32, on the Marian checkpoint."""

import json
import os
import time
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
    translator = ctranslate2.Translator("model", compute_type="float32", intra_threads=1)
    source = [line.split() for line in lines(data / "valid.src")]
    for _ in range(2):
        start = time.perf_counter()
        found = translator.translate_batch(
            source, max_batch_size=64, beam_size=4, max_decoding_length=80, disable_unk=True
        )
    rate = len(source) / (time.perf_counter() - start)
    return {"translations": [" ".join(result.hypotheses[0]) for result in found], "rate": rate}


if __name__ == "__main__":
    serve(decode=decode)
