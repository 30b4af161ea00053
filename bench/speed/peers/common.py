"""What the peers' scripts share. They run in their own environment, and import nothing of covocab."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = dict[str, Any]


def lines(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def prefer_onednn() -> None:
    """The PyTorch switch that doubles the speed of our float32 products on recent AMD processors."""
    import torch

    onednn: Any = torch.backends.mkldnn
    onednn.matmul.fp32_precision = "bf16"


def serve(**tasks: Callable[[Job, Path], Job]) -> None:
    job = json.loads(sys.argv[1])
    print(json.dumps(tasks[job["task"]](job, Path(job["data"]))))
