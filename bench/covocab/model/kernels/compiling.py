"""Compile a loop once for each kind of processor, and call it on tensors."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from torch import Tensor

from covocab.base.cache import cached
from covocab.base.storage import file_hash

_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}  # any order of sums, but NaN and infinity keep their meaning


class Loop:
    """Stands in for a function of arrays and numbers. It takes contiguous tensors, of the same types at every call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.code: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        plain = [one.numpy() if isinstance(one, Tensor) else one for one in arguments]
        if self.code is None:
            self.code = self._load(tuple(map(numba.typeof, plain)))
        return self.code(*plain)

    def _load(self, signature: tuple[Any, ...]) -> Any:
        """Numba's cache has no lock and overlooks changes to other files, so each entry gets a folder of ours."""
        config: Any = numba.config

        def through(folder: Path) -> Any:
            usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
            try:
                return numba.njit(signature, cache=True, fastmath=_LIBERTIES, error_model="numpy")(self.function)
            finally:
                config.CACHE_DIR = usual

        files = sorted(Path(__file__).parent.glob("*.py"))
        sources = [(str(path), path.stat().st_mtime, file_hash(path)) for path in files]
        constants = [cell.cell_contents for cell in self.function.__closure__ or ()]
        name = self.function.__module__, self.function.__qualname__, repr(constants), repr(signature)
        machine = sys.version, numba.__version__, get_host_cpu_name(), _features()
        return through(cached("loops", [name, sources, machine], through))


def _features() -> str:
    try:
        return str(get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system
        return ""
