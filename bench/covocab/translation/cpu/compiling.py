"""Compile a loop once for each kind of processor, and call it on tensors."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
from llvmlite import binding
from torch import Tensor

from covocab.storage import cached, sha256

_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}  # any order of sums, but NaN and infinity keep their meaning


class Loop:
    """Stands in for a function of arrays and numbers, and takes contiguous tensors for the arrays."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.code: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        arguments = tuple(one.numpy() if isinstance(one, Tensor) else one for one in arguments)
        if self.code is None:
            self.code = self._load(tuple(map(numba.typeof, arguments)))
        return self.code(*arguments)

    def _load(self, signature: tuple[Any, ...]) -> Any:
        """Numba's cache has no lock and overlooks changes to other files, so each entry gets a folder of ours."""

        def through(folder: Path) -> Any:
            with patch.object(numba.config, "CACHE_DIR", str(folder)):
                return numba.njit(signature, cache=True, fastmath=_LIBERTIES, error_model="numpy")(self.function)

        sources = [
            (str(path), path.stat().st_mtime, sha256(path)) for path in sorted(Path(__file__).parent.glob("*.py"))
        ]
        constants = [repr(cell.cell_contents) for cell in self.function.__closure__ or ()]
        machine = sys.version, numba.__version__, binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
        return through(cached("loops", [self.function.__qualname__, constants, sources, machine], through))
