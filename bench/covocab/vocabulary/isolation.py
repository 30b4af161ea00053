"""Run a user's Python in a process of its own, so that an exception, a crash or a hang ends only that process.

This is no sandbox: the code has the user's rights.
"""

import faulthandler
import importlib.util
import os
import pickle
import re
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, TypeVar, cast

from covocab.base.errors import CaseError

T = TypeVar("T")
_START_SECONDS = 30


def time_limit(text_bytes: int) -> float:
    """The seconds that a submission may take for so much text."""
    return float(os.environ.get("COVOCAB_SUBMISSION_SECONDS") or 20 + text_bytes / 20_000)


def isolated(path: Path, seconds: float, function: Callable[..., T], *arguments: object) -> T:
    """Call `function(module, *arguments)` in a new process, where `module` is the file at `path`."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "call").write_bytes(pickle.dumps((path, seconds, function, arguments)))
        command = [sys.executable, "-P", "-B", "-m", __name__, name]
        environment = os.environ | {"PYTHONHASHSEED": "0"}  # so that the order of a set does not change the tokens
        try:
            code = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=2, timeout=seconds + _START_SECONDS
            ).returncode
        except subprocess.TimeoutExpired:
            code = None
        if (folder / "answer").exists():
            fault, result = pickle.loads((folder / "answer").read_bytes())
            if fault:
                raise CaseError(fault)
            return cast(T, result)
        stack = (folder / "stack").read_text(errors="replace") if (folder / "stack").exists() else ""
    line = re.search(rf'{re.escape(ascii(path.name)[1:-1])}", line (\d+)', stack)
    place = f"{path}, line {line[1]}" if line else str(path)
    if code is None or stack.startswith("Timeout"):
        raise CaseError(
            f"{place}: still running after {seconds:.0f} seconds. COVOCAB_SUBMISSION_SECONDS sets the limit."
        )
    raise CaseError(f"{place}: the process ended with status {code}.")


@contextmanager
def beside(path: Path) -> Iterator[None]:
    """Inside, the modules in the file's folder can be imported. Each is read anew, and is forgotten afterwards."""
    before, search, compiled = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.path.append(str(path.parent))  # last, so that a submission named for a package can still import that
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for name in [name for name in sys.modules.keys() - before if _lies_in(path.parent, name)]:
            del sys.modules[name]
        sys.path[:], sys.dont_write_bytecode = search, compiled


def _lies_in(folder: Path, module: str) -> bool:
    """A package with no `__init__.py` has no file, only folders."""
    spec = getattr(sys.modules[module], "__dict__", {}).get("__spec__")
    places = spec and ([spec.origin] if spec.origin else spec.submodule_search_locations)
    return any(Path(place).with_suffix("").is_relative_to(folder / module.partition(".")[0]) for place in places or ())


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("covocab_submission", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe(path: Path, error: BaseException) -> str:
    if isinstance(error, CaseError):
        return str(error)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    return " ".join([f"{place}: {type(error).__name__}: {error}", *getattr(error, "__notes__", [])])


def _serve(folder: Path) -> None:
    path, seconds, function, arguments = pickle.loads((folder / "call").read_bytes())
    answer: tuple[str | None, Any]
    with (folder / "stack").open("w") as stack:
        faulthandler.enable(stack)
        faulthandler.dump_traceback_later(seconds, exit=True, file=stack)
        try:
            with beside(path):
                answer = None, function(load(path), *arguments)
        except (Exception, SystemExit) as error:
            answer = describe(path, error), None
        (folder / "answer").write_bytes(pickle.dumps(answer))
    sys.stdout.flush()
    os._exit(0)  # threads that the submission left running must not hold the run up


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
