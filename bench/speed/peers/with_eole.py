"""eole, through its own commands."""

import io
import json
import re
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from common import Job, lines, prefer_onednn, serve


def eole(*arguments: str) -> str:
    """Returns the log."""
    from eole.bin.main import main

    sys.argv = ["eole", *arguments]
    with redirect_stderr(io.StringIO()) as log:
        main()
    return log.getvalue()


def train(job: Job, data: Path, steps: int) -> float:
    """Returns the seconds of the updates, as its log gives them."""
    for side in ("src", "tgt"):
        Path(side).write_text("".join(f"{piece}\t1\n" for piece in lines(data / f"vocab.{side}")[2:]), encoding="utf-8")
    training: dict[str, Any] = {"model_path": "model", "train_steps": steps, "save_checkpoint_steps": steps}
    training |= {"batch_type": "tokens", "batch_size": job["tokens"], "normalization": "tokens", "num_workers": 0}
    training |= {"optim": "adam", "adam_beta2": 0.98, "learning_rate": job.get("rate", 1e-3), "max_grad_norm": 0}
    training |= {"decay_method": "cosine", "warmup_steps": job.get("warmup", 30), "param_init_method": "xavier_uniform"}
    training |= {"dropout": [job["dropout"]], "attention_dropout": [0], "label_smoothing": job["smoothing"]}
    training |= {"bucket_size": 28_000, "compute_dtype": "fp32", "self_attn_backend": "pytorch"}
    training |= {"log_attention_entropy": False}
    model = {"architecture": "transformer", "layers": 2, "heads": 4, "hidden_size": 128, "transformer_ff": 512}
    embeddings = {"word_vec_size": 128, "position_encoding_type": job.get("positions", "SinusoidalInterleaved")}
    corpus = {"corpus": {"path_src": str(data / "train.src"), "path_tgt": str(data / "train.tgt")}}
    config = {"src_vocab": "src", "tgt_vocab": "tgt", "data": corpus, "seed": job["seed"], "training": training}
    config |= {"model": model | {"embeddings": embeddings, "share_decoder_embeddings": job.get("tied", False)}}
    Path("config.yaml").write_text(json.dumps(config | {"report_every": 5}))
    log = eole("train", "-config", "config.yaml")
    reports = re.findall(r"bsz: *\d+/ *(\d+)/.*/ *(\d+) tok/s", log)
    return sum(5 * int(tokens) / float(rate) for tokens, rate in reports)


def quality(job: Job, data: Path) -> Job:
    seconds = train(job, data, job["updates"])
    options = (
        "-beam_size 4 -length_penalty avg -max_length 80 -batch_size 64 -compute_dtype fp32 -self_attn_backend pytorch"
    )
    eole("predict", "-model_path", "model", "-src", str(data / "valid.src"), "-output", "out", *options.split())
    return {"seconds": seconds, "translations": lines(Path("out"))}


if __name__ == "__main__":
    prefer_onednn()
    serve(quality=quality)
