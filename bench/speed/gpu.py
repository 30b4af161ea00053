"""`python -m speed.gpu`: check a GPU against the CPU, run small suites on it, and time it. Offline.

Writes results/gpu.json, and exits with 1 if a check fails. `--device cpu --rehearse` tries the script with no GPU.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from covocab.base.ragged import Ragged
from covocab.base.storage import write_atomically
from covocab.model.device import choose_device, claim, describe
from covocab.model.recipe import preset
from covocab.model.training import Training
from speed.gpu_checks import one_model, suites
from speed.harness import Harness, Row, row
from speed.ours import seeded_model


def timings(device: torch.device, folder: Path, rehearse: bool) -> Iterator[Row]:
    """On random tokens, with the paper's vocabulary sizes and the lengths of parliament text and subtitles mixed."""
    pairs, sizes, tokens, warm, timed = (
        (200, (99, 99), 256, 1, 1) if rehearse else (200_000, (58_918, 32_000), 10_000, 200, 300)
    )
    torch.compiler.reset()  # or the checks' shapes would make this graph more general than a real run's
    rng = np.random.default_rng(0)
    typical = rng.lognormal(np.where(rng.random(pairs) < 0.5, 3.2, 2.1), 0.5)
    texts = []
    for side, size in zip(("src", "tgt"), sizes, strict=True):
        lengths = (typical * rng.lognormal(0, 0.15, pairs)).clip(1, 249).astype(np.int64)
        text = Ragged.from_lengths(rng.integers(2, size, lengths.sum(), np.int32), lengths)
        texts.append(text.ended(0))
        (folder / f"train.{side}").write_text("".join(" ".join(map(str, line)) + "\n" for line in text.tolist()))
        (folder / f"vocab.{side}").write_text("".join(f"{number}\n" for number in range(size)))
    training = Training(
        seeded_model(preset("base", batch_tokens=tokens, precision="bfloat16"), sizes).to(device), texts[0], texts[1], 1
    )
    updates, marks = training.run(), []
    for count in (warm, timed):
        *_, history = islice(updates, count)
        training.skipped.item()  # waits for the device
        marks.append((history.target_tokens, time.perf_counter()))
    rate = (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])
    yield row("Training base", "the goal on an H100", 1, rate, 700_000, "tokens/s")
    job: Row = {"task": "throughput", "preset": "base", "device": str(device), "precision": "bfloat16"}
    job |= {"tokens": tokens, "warm": warm, "updates": timed}
    job |= {"attention": "sdpa", "dropout": 0.1, "smoothing": 0.1}
    for peer, compiled in {"transformers": False, "transformers, compiled": not rehearse}.items():
        (theirs,) = Harness(sys.executable, folder).run("transformers", [job | {"compiled": compiled}])
        yield row("Training base", peer, 2, rate, theirs["rate"], "tokens/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, whose timings mean nothing")
    options = parser.parse_args()
    if options.device != "cpu" and not torch.cuda.is_available():
        parser.error(f"PyTorch {torch.__version__} sees no GPU")
    claim(device := choose_device(options.device))
    rows = []
    with TemporaryDirectory() as name:
        folder, small = Path(name), options.rehearse
        for part in (one_model(device), suites(options.device, folder, small), timings(device, folder, small)):
            for found in part:
                rows.append(found | {"machine": describe(device, "bfloat16").device, "rehearsal": small})
                write_atomically(Path("results/gpu.json"), json.dumps(rows, indent=1))
    sys.exit(not all(found.get("passes", True) for found in rows))


if __name__ == "__main__":
    main()
