"""The process in which a user's metric is loaded once and called many times: one line of JSON in, and one out.

It may run under another Python than covocab's, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any


def serve(path: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the command, which ends this process
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the metric prints must not be taken for an answer
    sys.path[:] = [*(entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)), str(path.parent)]
    module = None
    for request in requests:
        answer: dict[str, object]
        try:
            module = module or _load(path)
            if (lower := getattr(module, "LOWER", False)) not in (True, False):
                raise TypeError(f"LOWER must be True or False, not {lower!r}")
            answer = {"numbers": _numbers(module.score(*json.loads(request))), "lower": bool(lower)}
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
            answer = {"fault": f"{type(error).__name__}: {error}", "line": lines[-1] if lines else None}
        sys.stdout.flush()
        print(json.dumps(answer), file=answers, flush=True)


def _load(path: Path) -> ModuleType:
    """Under a name of ours, so that comet.py can import the package comet."""
    module = sys.modules["covocab_metric"] = ModuleType("covocab_metric")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def _numbers(result: Any) -> list[float] | None:
    """None unless it is a list, an array or the like of numbers."""
    try:
        return None if isinstance(result, (str, bytes, dict, set)) else [float(value) for value in result]
    except (TypeError, ValueError):
        return None


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
