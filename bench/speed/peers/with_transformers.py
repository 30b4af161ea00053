"""transformers in a plain PyTorch loop, on batches sorted by length."""

import random
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import torch
import transformers
from common import Job, lines, prefer_onednn, serve

END, UNKNOWN = 0, 1


def read(data: Path, name: str, side: str) -> list[list[int]]:
    rows = {piece: row for row, piece in enumerate(lines(data / f"vocab.{side}"))}
    return [[*(rows.get(piece, UNKNOWN) for piece in line.split()), END] for line in lines(data / f"{name}.{side}")]


def pad(sentences: list[list[int]], value: int, multiple: int = 1) -> torch.Tensor:
    length = -(-max(map(len, sentences)) // multiple) * multiple
    return torch.tensor([sentence + [value] * (length - len(sentence)) for sentence in sentences])


def batches(source: list[list[int]], target: list[list[int]], job: Job) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    multiple = (
        8 if job["precision"] == "bfloat16" and "device" not in job else 1
    )  # oneDNN makes a kernel for each shape
    for epoch in count():
        rng = random.Random(1000 * job["seed"] + epoch)
        order = sorted(range(len(target)), key=lambda i: (len(target[i]), len(source[i]), rng.random()))
        groups: list[list[int]] = [[]]
        for index in order:
            if (len(groups[-1]) + 1) * len(target[index]) > job["tokens"]:
                groups.append([])
            groups[-1].append(index)
        for group in rng.sample(groups, len(groups)):
            yield pad([source[i] for i in group], -100, multiple), pad([target[i] for i in group], -100)


def shape(job: Job, size: int) -> dict[str, Any]:
    width, wide, layers, heads = (512, 2048, 6, 8) if job.get("preset") == "base" else (128, job["feed_forward"], 2, 4)
    values = {"layers": layers, "attention_heads": heads, "ffn_dim": wide, "layerdrop": 0}
    sides = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in values.items()}
    ids = {"eos_token_id": END, "pad_token_id": UNKNOWN, "decoder_start_token_id": UNKNOWN, "bos_token_id": None}
    rest = {"d_model": width, "activation_function": "relu", "scale_embedding": True, "attention_dropout": 0}
    return sides | ids | rest | {"vocab_size": size, "dropout": job.get("dropout", 0)}


def new_model(job: Job, data: Path) -> Any:
    """M2M100 is the pre-norm form of the Marian model. Its output is tied to the target embedding alone."""
    torch.manual_seed(job["seed"])
    sizes = [len(lines(data / f"vocab.{side}")) for side in ("src", "tgt")]
    settings = shape(job, max(sizes)) | {"tie_word_embeddings": False, "attn_implementation": job["attention"]}
    model = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**settings))
    model.model.decoder.embed_tokens.weight = torch.nn.Parameter(
        model.model.decoder.embed_tokens.weight[: sizes[1]].clone()
    )
    model.lm_head.weight = model.model.decoder.embed_tokens.weight
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2 and ".layers." in name:
            zero = job.get("zero_outputs") and name.endswith(("out_proj.weight", "fc2.weight"))
            (torch.nn.init.zeros_ if zero else torch.nn.init.xavier_uniform_)(parameter)
    return model.to(job.get("device", "cpu"))


def orthogonalise_in_float32(x: torch.Tensor, coefficients: tuple[float, ...], steps: int, eps: float) -> torch.Tensor:
    """Stands in for the iteration in PyTorch's Muon, which is always in bfloat16, even where a CPU emulates that."""
    if len(x) > x.shape[1]:
        return orthogonalise_in_float32(x.T, coefficients, steps, eps).T
    (linear, cubic, quintic), x = coefficients, x / (x.norm() + eps)
    for _ in range(steps):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def updates(model: Any, job: Job, source: list[list[int]], target: list[list[int]]) -> Iterator[int]:
    """Yields the target tokens of each update."""
    matrices = [p for name, p in model.named_parameters() if job.get("muon") and p.ndim == 2 and ".layers." in name]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    rate, decay, momentum = job.get("rate", 1e-3), job.get("embedding_decay", 0), job.get("momentum", 0.9)
    groups = [{"params": [p for p in others if p.ndim == n], "weight_decay": decay * (n == 2)} for n in (1, 2)]
    optimizers: list[Any] = [torch.optim.AdamW(groups, rate, (momentum, 0.98), 1e-9, fused=True)]
    if matrices:
        optimizers.append(torch.optim.Muon(matrices, job["muon"], job["decay"], momentum, ns_steps=job["ns_steps"]))
        if job["precision"] == "float32":
            vars(sys.modules["torch.optim._muon"])["_zeropower_via_newtonschulz"] = orthogonalise_in_float32
    total, warmup = job["updates"] + job.get("warm", 0), job.get("warmup", 30)
    schedules = [transformers.get_linear_schedule_with_warmup(one, warmup, total) for one in optimizers]

    def loss_of(states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(model.lm_head(states), labels, label_smoothing=job["smoothing"])

    if job.get("compiled"):  # a layer at a time, since the draws for dropping layers would break a whole graph
        for layer in (*model.model.encoder.layers, *model.model.decoder.layers):
            layer.compile(dynamic=True)
        loss_of = torch.compile(loss_of, dynamic=True)
    for sources, labels in islice(batches(source, target, job), total):
        tokens = int((labels >= 0).sum())
        sources, labels = (part.to(model.device, non_blocking=True) for part in (sources, labels))
        previous = torch.cat([torch.full_like(labels[:, :1], END), labels[:, :-1].clamp_min(UNKNOWN)], 1)
        with torch.autocast(model.device.type, torch.bfloat16, enabled=job["precision"] == "bfloat16"):
            output = model.model(sources.masked_fill(sources < 0, UNKNOWN), sources >= 0, previous, use_cache=False)
            loss = loss_of(output.last_hidden_state.flatten(0, 1), labels.flatten())
        loss.backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        yield tokens


def generate(model: Any, data: Path) -> list[str]:
    source, pieces = read(data, "valid", "src"), lines(data / "vocab.tgt")
    order, results = sorted(range(len(source)), key=lambda index: len(source[index])), [""] * len(source)
    for first in range(0, len(order), 64):
        padded = pad([source[index] for index in order[first : first + 64]], -1)
        found = model.eval().generate(
            padded.masked_fill(padded < 0, UNKNOWN),
            attention_mask=padded >= 0,
            num_beams=4,
            early_stopping=True,
            max_new_tokens=3 * padded.shape[1],
            decoder_start_token_id=END,
            forced_eos_token_id=None,
        )
        for index, rows in zip(order[first:], found.tolist(), strict=False):
            results[index] = " ".join(pieces[row] for row in rows if row > UNKNOWN)
    return results


def throughput(job: Job, data: Path) -> Job:
    steps = updates(new_model(job, data), job, read(data, "train", "src"), read(data, "train", "tgt"))
    sum(islice(steps, job["warm"]))
    start = now()
    return {"rate": sum(steps) / (now() - start)}


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def quality(job: Job, data: Path) -> Job:
    source, target = read(data, "train", "src"), read(data, "train", "tgt")
    sum(islice(updates(new_model(job, data), job, source, target), 4 if job.get("compiled") else 1))  # warms up
    model = new_model(job, data)
    start = now()
    sum(updates(model, job, source, target))
    return {"seconds": now() - start, "translations": generate(model, data)}


if __name__ == "__main__":
    prefer_onednn()
    torch.backends.cuda.enable_cudnn_sdp(False)  # as on our side: it builds a plan for each shape
    serve(throughput=throughput, quality=quality)
