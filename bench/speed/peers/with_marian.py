"""Marian, through the command that pymarian installs."""

import re
import subprocess
import sys
from pathlib import Path

from common import Job, serve

PROGRAM = str(Path(sys.executable).with_name("pymarian"))
SHAPE = "--type transformer --dim-emb 128 --transformer-dim-ffn 512 --enc-depth 2 --dec-depth 2 --transformer-heads 4"
SHAPE += " --transformer-ffn-activation relu --tied-embeddings"
PRE_NORM = "--transformer-preprocess n --transformer-postprocess da --transformer-postprocess-top n"


def marian(*arguments: object) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([PROGRAM, *map(str, arguments), "--cpu-threads", "1"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return done


def train(job: Job, sets: list[Path], vocabularies: list[Path], model: str = "model.npz") -> str:
    """Returns the log."""
    options = f"{SHAPE} {PRE_NORM} --seed {job['seed']} --after {job['updates']}u --mini-batch-words {job['tokens']}"
    options += " --mini-batch 1000 --maxi-batch 100 --maxi-batch-sort trg --shuffle-in-ram --workspace 512 --sync-sgd"
    options += " --cost-type ce-mean-words --disp-freq 5u --disp-label-counts --clip-norm 0 --max-length 250"
    options += f" --optimizer-params 0.9 0.98 1e-9 {job['options']}"
    return marian("train", "--model", model, "--train-sets", *sets, "--vocabs", *vocabularies, *options.split()).stderr


def translate(model: Path | str, vocabularies: list[Path], text: Path) -> "subprocess.CompletedProcess[str]":
    options = (
        "--beam-size 4 --normalize 1 --max-length-factor 3 --mini-batch 32 --maxi-batch 1000 --maxi-batch-sort src"
    )
    options += " --quiet-translation --workspace 512"
    return marian("decode", "--models", model, "--vocabs", *vocabularies, "--input", text, *options.split())


def _files(data: Path, name: str) -> list[Path]:
    return [data / f"{name}.src", data / f"{name}.tgt"]


def quality(job: Job, data: Path) -> Job:
    log = train(job, _files(data, "train"), _files(data, "vocab"))
    output = translate("model.npz", _files(data, "vocab"), data / "valid.src").stdout
    return {"seconds": sum(map(float, re.findall(r"Time ([\d.]+)s", log))), "translations": output.split("\n")[:-1]}


if __name__ == "__main__":
    serve(quality=quality)
