"""transformers with scikit-learn for a grid of probes."""

import json
from pathlib import Path
from typing import Any

import torch
from common import Job, prefer_onednn, serve


def grid(job: Job, data: Path) -> Job:
    """Each language is encoded once, sorted by length, on both cores. It computes no predictor."""
    import transformers
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    torch.set_num_threads(job["cores"])
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(job["model"])
    settings = {"dtype": getattr(torch, job["precision"]), "attn_implementation": "eager"}
    model = transformers.AutoModel.from_pretrained(job["model"], num_hidden_layers=job["layer"], **settings)

    @torch.inference_mode()
    def encoded(rows: list[list[str]]) -> tuple[Any, list[str]]:
        rows, vectors = sorted(rows, key=lambda row: len(row[0])), []
        for start in range(0, len(rows), 32):
            inputs = tokenizer([text for text, _ in rows[start : start + 32]], padding=True, return_tensors="pt")
            mask = inputs.attention_mask[:, :, None]
            vectors.append((model(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1))
        return torch.cat(vectors).numpy(), [label for _, label in rows]

    languages = json.loads((data / "topics.json").read_bytes()).values()
    sets = [{name: encoded(rows) for name, rows in splits.items()} for splits in languages]
    probes = [
        make_pipeline(StandardScaler(), LogisticRegression(C=100 / 701, max_iter=500)).fit(*one["train"])
        for one in sets
    ]
    return {"accuracy": 100 * sum(probe.score(*one["test"]) for probe in probes for one in sets) / len(sets) ** 2}


if __name__ == "__main__":
    prefer_onednn()
    serve(grid=grid)
